// Gives a run's partial files their real names. It survives a kill: the state notes that they are whole before any is moved.
import { rm, stat } from "node:fs/promises";
import type { Database } from "../state/database.ts";
import { type OutputFile, targetOf } from "../stages/export/ledger.ts";
import { sync } from "../stores/disk.ts";
import { openStore } from "../stores/open.ts";
import { sameStamp } from "../stores/store.ts";
import { cannot, ifMissing, Problem } from "../base/problem.ts";
import type { RunRecord } from "./run-state.ts";

async function forEachFile(
  files: OutputFile[],
  work: (file: OutputFile) => Promise<void>,
  verb = "write to",
): Promise<void> {
  for (const file of files) {
    await work(file).catch((error: unknown) => {
      throw cannot(`${verb} ${targetOf(file)}`, error);
    });
  }
}

/** Makes the partial files durable, and sees that nobody else has written to what they extend. */
export function prepareFiles(files: OutputFile[]): Promise<void> {
  return forEachFile(files, async (file) => {
    await sync(file.partial);
    if (file.appends && !sameStamp(file.stamp, await (await openStore(file.folder)).stat(file.name))) {
      throw new Problem(`${targetOf(file)} changed while this run was appending to it.`);
    }
  });
}

/** Safe to run again after a kill: a file that has been moved has no partial left. */
export async function moveFiles(record: RunRecord): Promise<void> {
  await forEachFile(record.files, async (file) => {
    const store = await openStore(file.folder);
    const isUnwanted = file.items === 0 && file.series?.appends;
    if (isUnwanted) await rm(file.partial, { force: true });
    else if (await stat(file.partial).catch(ifMissing)) await store.moveIn(file.name, file.partial);
    file.stamp = await store.stat(file.name);
  });
  // Batches that an earlier, longer run left would repeat its items.
  const [series, targets] = [
    new Set(record.files.map((file) => file.series?.name)),
    new Set(record.files.map(targetOf)),
  ];
  const stale = record.earlierFiles.filter(
    (file) => file.series && !file.series.appends && series.has(file.series.name) && !targets.has(targetOf(file)),
  );
  await forEachFile(
    stale,
    async (file) => {
      const store = await openStore(file.folder);
      if (sameStamp(file.stamp, await store.stat(file.name))) await store.remove(file.name);
    },
    "remove the outdated batch",
  );
}

/** The run's last write. Whatever takes time comes before it, since a kill after it is taken for a finished run. */
export function markEnded(database: Database, record: RunRecord, phase: "ended" | "abandoned"): void {
  if (phase === "ended") database.prepare("DELETE FROM requests").run();
  database.settle();
  Object.assign(record, { phase, report: undefined });
  database.commit();
}
