// A database as an export. Its rows gather in the state's outbox, and go from there when the run is published or, if live, at once.
import { setTimeout as sleep } from "node:timers/promises";
import { digest } from "../../base/hash.ts";
import { cannot, messageOf } from "../../base/problem.ts";
import { unlessAborted } from "../../base/waiting.ts";
import { type Change, type DatabaseKind, hasKey, type Table, type TableSettings } from "../../databases/table.ts";
import type { LoggedItem } from "../../delivery/ack.ts";
import { backOff } from "../../politeness/pace.ts";
import { Outbox, type OutboxRow } from "../../state/outbox.ts";
import { tally } from "../../values/tally.ts";
import type { PublishContext, StageContext } from "../stage.ts";
import type { Outgoing, Publisher, Sink } from "./sink.ts";

const RETRIES = 3;

export interface DatabasePlan {
  name: string;
  kind: DatabaseKind;
  settings: TableSettings;
  isLive: boolean;
}

function connect({ kind, settings }: DatabasePlan, { run }: PublishContext): Promise<Table> {
  const writer = {
    run: run.id,
    startedAt: Date.parse(run.startedAt),
    state: run.state,
    isFromFormat1: run.isFromFormat1,
  };
  return kind.open(settings, writer);
}

/** Gives a database time to come back. */
async function patiently<T>(
  { kind, settings }: DatabasePlan,
  context: PublishContext,
  work: () => Promise<T>,
): Promise<T> {
  const { signal } = context;
  for (let failures = 1; ; failures++) {
    try {
      return await unlessAborted(work(), signal);
    } catch (error) {
      if (signal.aborted || failures > RETRIES || !kind.isRetryable(error)) throw error;
      if (failures === 1) context.log(`${settings.target}: ${messageOf(error)}. Trying again.`);
      await sleep(backOff(failures), undefined, { signal });
    }
  }
}

/** A row's id is its logged item and the part of that which it is, whatever other stages lie between. */
function rowMaker(outbox: Outbox, key: string[], isFromFormat1: boolean): (outgoing: Outgoing) => OutboxRow {
  const ids = new WeakMap<LoggedItem, Set<string>>();
  return ({ item, url, ack, path, part }) => {
    const json = JSON.stringify(item);
    if (isFromFormat1) {
      const provisional = `${ack.item.id}${path} ${digest(json)}`;
      const id = outbox.versionsOf(provisional).length > 0 ? provisional : ack.item.id + path;
      return { id, mark: id, url, json };
    }
    let id = ack.item.id + part;
    // One module used twice can make two rows by steps that read alike.
    const made = path === "" ? undefined : (ids.get(ack.item) ?? new Set<string>());
    if (made?.has(id)) id += path;
    if (made) ids.set(ack.item, made.add(id));
    // A row with a key is written over, so its versions need no names.
    return { id, mark: hasKey(item, key) ? id : `${id} ${digest(json).slice(0, 10)}`, url, json };
  };
}

export async function openDatabaseSink(plan: DatabasePlan, context: StageContext): Promise<Sink> {
  const { run, figures, database, ledger } = context;
  const { key } = plan.settings;
  const table = await connect(plan, context);
  context.defer(() => table.close());
  const outbox = new Outbox(context.database, plan.name, context.run.attempt);
  const rowOf = rowMaker(outbox, key, run.isFromFormat1);
  ledger.written.tables.push(plan.name);
  return {
    async write(batch) {
      if (run.isTrial) return batch.forEach(() => tally(figures.notes, "not written, since this is a trial"));
      for (const { item } of key.length > 0 ? batch : [])
        if (!hasKey(item, key)) tally(figures.notes, "its key is empty, so it is added on every run");
      const sources = new Map(batch.map((outgoing) => [rowOf(outgoing), outgoing]));
      const add = [...sources.keys()];
      const change = (): Change => ({
        add,
        remove: add.flatMap(({ id, mark }) => outbox.versionsOf(id).filter((old) => old.mark !== mark)),
      });
      const { dryRun } = table;
      const refusals = dryRun && !plan.isLive ? await patiently(plan, context, () => dryRun(change())) : [];
      const refused = new Set(refusals.map(({ row }) => row));
      for (const row of add) if (!refused.has(row)) outbox.add(row);
      if (plan.isLive) {
        // No row is written that the state does not know of.
        database.commit();
        refusals.push(...(await patiently(plan, context, () => table.apply(() => [change()], false))));
      }
      return new Map(refusals.map(({ row, reason }) => [sources.get(row) as Outgoing, reason]));
    },
    close: () => Promise.resolve(),
  };
}

export function databasePublisher(plan: DatabasePlan, context: PublishContext): Publisher {
  const withTable = <T>(work: (table: Table) => Promise<T>): Promise<T> =>
    patiently(plan, context, async () => {
      const table = await connect(plan, context);
      return work(table).finally(() => table.close());
    }).catch((error: unknown) => Promise.reject(cannot(`write to ${plan.settings.target}`, error)));
  const outbox = new Outbox(context.database, plan.name, context.run.attempt);
  function* changes(): Generator<Change> {
    for (const which of ["outdated", "current"] as const) {
      for (const rows of outbox.read(which)) {
        context.signal.throwIfAborted();
        yield which === "outdated" ? { remove: rows, add: [] } : { remove: [], add: rows };
      }
    }
  }
  return {
    prepare: () => withTable(() => Promise.resolve()),
    async commit() {
      // A live database gets its rows once more, which brings back any that it lost in a restart.
      const refusals = await withTable((table) => table.apply(changes, !plan.isLive));
      outbox.forgetOutdated();
      return plan.isLive ? [] : refusals.map(({ row, reason }) => ({ url: row.url, reason }));
    },
  };
}
