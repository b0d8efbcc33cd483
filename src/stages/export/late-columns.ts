// For a format whose header comes first, when only the items can tell the columns: they wait on disk until all are known.
import { open, rm } from "node:fs/promises";
import { join } from "node:path";
import type { Columns, Item } from "../../values/value.ts";
import type { StageContext } from "../stage.ts";
import { BATCH_ITEMS } from "./batching.ts";
import type { Outgoing, Sink } from "./sink.ts";

/** The caller adds to `columns` as items come. */
export async function withLateColumns(
  destination: { name: string; replaces?: boolean | undefined; open(context: StageContext): Promise<Sink> },
  columns: Columns,
  context: StageContext,
): Promise<Sink> {
  // An appended file must keep its columns on a night that fills only some.
  const known = context.database.record(`columns ${destination.name}`, { names: [] as string[] });
  for (const name of destination.replaces ? [] : known.names) if (!columns.has(name)) columns.set(name, "any");
  const path = join(context.database.folder, `waiting-${context.index}.jsonl`);
  const file = await open(path, "w+");
  context.defer(() => file.close().finally(() => rm(path, { force: true })));
  return {
    write: (batch) => file.appendFile(batch.map(({ item }) => `${JSON.stringify(item)}\n`).join("")),
    async close() {
      if (context.signal.aborted) return;
      const sink = await destination.open(context);
      known.names = [...columns.keys()];
      const batch: Pick<Outgoing, "item">[] = [];
      for await (const line of file.readLines({ start: 0, autoClose: false }))
        if (batch.push({ item: JSON.parse(line) as Item }) >= BATCH_ITEMS.file)
          await sink.write(batch.splice(0) as Outgoing[]);
      if (batch.length > 0) await sink.write(batch as Outgoing[]);
      await sink.close();
    },
  };
}
