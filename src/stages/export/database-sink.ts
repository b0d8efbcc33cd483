// A database as an export: it is given time to come back, a trial leaves it alone, and `retry` replaces its drafts.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { type DatabaseKind, type DatabaseSettings, hasKey, type Outgoing, type Sink } from "../../databases/sink.ts";
import { ownerOf } from "../../state/database.ts";
import { backOff } from "../../politeness/pace.ts";
import { digest } from "../../base/hash.ts";
import { messageOf } from "../../base/problem.ts";
import { tally } from "../../values/tally.ts";
import { unlessAborted } from "../../base/waiting.ts";
import type { StageContext } from "../stage.ts";

const RETRIES = 3;
const RETRACTED_AT_ONCE = 500;

export async function openDatabaseSink(
  kind: DatabaseKind,
  settings: Omit<DatabaseSettings, "run" | "startedAt" | "owner">,
  context: StageContext,
): Promise<Sink> {
  const { signal, run, figures, drafts } = context;
  const sink = await kind.open({
    ...settings,
    run: run.id,
    startedAt: Date.parse(run.startedAt),
    owner: ownerOf(context.stateFolder),
  });
  context.defer(() => sink.close());
  const patiently = async (work: () => Promise<void>): Promise<void> => {
    for (let failures = 1; ; failures++) {
      try {
        return await unlessAborted(work(), signal);
      } catch (error) {
        if (signal.aborted || failures > RETRIES || !kind.isRetryable(error)) throw error;
        if (failures === 1) context.log(`${settings.target}: ${messageOf(error)}. Trying again.`);
        await sleep(backOff(failures), undefined, { signal });
      }
    }
  };
  const [target, pass] = [digest(`${settings.target} ${settings.table}`), randomUUID()];
  // A row with a key is overwritten by its better self. Any other draft needs a name of its own, to be taken back by.
  const isLoose = ({ item, isDraft }: Outgoing): boolean => isDraft === true && !hasKey(item, settings.key);
  return {
    async write(given) {
      if (run.isTrial) return given.forEach(() => tally(figures.notes, "not written, since this is a trial"));
      const batch = given.map((one) =>
        isLoose(one) ? { ...one, id: `${one.id} ${digest(JSON.stringify(one.item))}` } : one,
      );
      for (const { item } of settings.key.length > 0 ? batch : [])
        if (!hasKey(item, settings.key)) tally(figures.notes, "its key is empty, so it is added on every run");
      if (batch.some(isLoose)) drafts.note(target, pass, batch.filter(isLoose));
      await patiently(() => sink.write(batch));
    },
    async close(isWhole) {
      const outdated = isWhole ? drafts.outdated(target, pass) : [];
      for (let at = 0; at < outdated.length; at += RETRACTED_AT_ONCE)
        await patiently(() => sink.retract(outdated.slice(at, at + RETRACTED_AT_ONCE)));
    },
  };
}
