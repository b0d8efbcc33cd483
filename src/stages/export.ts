import type { Outgoing, Sink } from "../databases/sink.ts";
import { checkField } from "../values/names.ts";
import { cannot, codeOf, Problem } from "../base/problem.ts";
import { tally } from "../values/tally.ts";
import { type Columns, isHelper, type Item } from "../values/value.ts";
import { planDestination } from "./export/destination.ts";
import { type ExportOptions, exportSchema } from "./export/options.ts";
import { defineStage, eachRow, type Planning, type StageContext } from "./stage.ts";

/** Items are written when this many have gathered, or after this long. */
const [BATCH, LINGER_MS] = [500, 50];

/** Whoever was reading standard output has had enough. */
export class ReaderLeft extends Problem {}

function planFields(
  { fields }: ExportOptions,
  { place, names, columns }: Planning,
): { columns: Columns; project: (item: Item) => Item } {
  if (fields === undefined) {
    const project = (item: Item): Item => {
      const copy = { ...item };
      for (const name in copy) if (isHelper(name)) delete copy[name];
      return copy;
    };
    return { columns: new Map([...columns].filter(([name]) => !isHelper(name))), project };
  }
  const pairs = Object.entries(fields).map(([key, field]): [string, string] => {
    checkField(field, names, place.at("fields", Array.isArray(fields) ? Number(key) : key));
    return [Array.isArray(fields) ? field : key, field];
  });
  return {
    columns: new Map(pairs.map(([name, field]) => [name, columns.get(field) ?? "any"])),
    project: (item) => Object.fromEntries(pairs.map(([name, field]) => [name, item[field] ?? null])),
  };
}

/** Gathers items into batches, and writes one while the next fills. */
function batching(
  sink: Sink,
  context: StageContext,
  explain: (error: unknown) => never,
): { add(outgoing: Outgoing): Promise<void> | undefined; close(isWhole: boolean): Promise<void> } {
  let batch: Outgoing[] = [];
  let writing: Promise<void> = Promise.resolve();
  let timer: NodeJS.Timeout | undefined;
  const flush = (): Promise<void> => {
    const [full, earlier] = [batch, writing];
    clearTimeout(timer);
    [batch, timer] = [[], undefined];
    if (full.length > 0) writing = earlier.then(() => sink.write(full)).catch(explain);
    writing.catch((error: unknown) => context.fail(error));
    return earlier;
  };
  return {
    add(outgoing) {
      timer ??= setTimeout(() => void flush(), LINGER_MS);
      return batch.push(outgoing) >= BATCH ? flush() : undefined;
    },
    async close(isWhole) {
      void flush();
      await writing;
      await sink.close(isWhole).catch(explain);
    },
  };
}

export const exportStage = defineStage(exportSchema, (written, planning) => {
  const options = typeof written === "string" ? { to: written } : written;
  const { columns, project } = planFields(options, planning);
  const destination = planDestination(
    options,
    columns,
    planning,
    typeof written === "string" ? planning.place : planning.place.at("to"),
  );
  const mayMissColumns = destination?.isTabular && !planning.names.fields && !options.fields;
  const target = options.to === "-" ? "standard output" : options.to;
  const explain = (error: unknown): never => {
    throw options.to === "-" && codeOf(error) === "EPIPE"
      ? new ReaderLeft("Standard output was closed.")
      : cannot(`write to ${target}`, error);
  };
  return async (context) => {
    if (!destination) throw new Error("A crawl file with mistakes was run.");
    const output = (context.figures.output = { target, items: 0, isFile: destination.isFile });
    const batches = batching(await destination.open(context).catch(explain), context, explain);
    const write = eachRow(context, (row) => {
      const item = project(row.item);
      for (const name of mayMissColumns ? Object.keys(item) : [])
        if (!columns.has(name))
          tally(context.figures.notes, `${name} is not a column: name it in the adds of the stage that sets it`);
      row.delivered = true;
      output.items++;
      return batches.add({ id: row.id, item, isDraft: row.isPlaceholder ?? row.incomplete })?.then(() => row) ?? row;
    });
    return async function* (rows) {
      let isWhole = false;
      try {
        yield* write(rows);
        isWhole = true;
      } finally {
        await batches.close(isWhole);
      }
    };
  };
});
