import { checkField } from "../values/names.ts";
import { cannot, codeOf, Problem } from "../base/problem.ts";
import { inOrder, isIndex } from "../values/declared-order.ts";
import { tally } from "../values/tally.ts";
import { type Columns, isHelper, isTable, type Item, type Value } from "../values/value.ts";
import { BATCH_ITEMS, batching } from "./export/batching.ts";
import type { Outgoing, Sink } from "./export/sink.ts";
import { planDestination } from "./export/destination.ts";
import { widen } from "../databases/sql.ts";
import { withLateColumns } from "./export/late-columns.ts";
import { type ExportOptions, exportSchema } from "./export/options.ts";
import { defineStage, eachRow, type Planning } from "./stage.ts";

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

export function isDatabaseTarget(to: string): boolean {
  return /^(?!s3|gs)[\w+]+:\/\/|\.(sqlite3?|db)$/.test(to);
}

/** The stage that `-o` and `-O` stand for. Standard output and databases are neither appended to nor replaced. */
export function exportEntry(to: string, append: boolean): Item {
  return { export: to === "-" || (append && isDatabaseTarget(to)) ? to : { to, append } };
}

export function isExportEntry(entry: Value): boolean {
  return isTable(entry) && "export" in entry;
}

function hasFields(item: Item): boolean {
  for (const _ in item) return true;
  return false;
}

const NOWHERE: Sink = { write: () => Promise.resolve(), close: () => Promise.resolve() };

export const exportStage = defineStage(
  exportSchema,
  (written, planning) => {
    const options = typeof written === "string" ? { to: written } : written;
    const { columns, project: pick } = planFields(options, planning);
    const order = [...columns.keys()];
    const project = order.some(isIndex) ? (item: Item): Item => inOrder(pick(item), order) : pick;
    const destination = planDestination(
      options,
      columns,
      planning,
      typeof written === "string" ? planning.place : planning.place.at("to"),
    );
    const mayMissColumns = destination?.isTabular && !planning.names.fields && !options.fields;
    const learnsColumns = mayMissColumns && planning.hasPageCode;
    const target = options.to === "-" ? "standard output" : options.to;
    const explain = (error: unknown): never => {
      throw options.to === "-" && codeOf(error) === "EPIPE"
        ? new ReaderLeft("Standard output was closed.")
        : cannot(`write to ${target}`, error);
    };
    return async (context) => {
      if (!destination) throw new Error("A crawl file with mistakes was run.");
      const { figures, run, delivery } = context;
      const { isFile, isLive, isPrinted, refusalOf } = destination;
      const label = `@${destination.name}`;
      const output = (figures.output = { target, table: options.table, items: 0, isFile, isLive });
      const sink =
        run.isPublished && !isPrinted
          ? NOWHERE
          : await (learnsColumns ? withLateColumns(destination, columns, context) : destination.open(context)).catch(
              explain,
            );
      const writeBatch = async (batch: Outgoing[]): Promise<void> => {
        const refused = await sink.write(batch).catch(explain);
        for (const outgoing of batch) {
          const reason = refused?.get(outgoing);
          if (reason !== undefined) context.countFailure(outgoing.url, reason);
          else output.items++;
          if (reason === undefined && isLive && !isPrinted) delivery.notePart(outgoing.ack, true);
          outgoing.ack.close(reason === undefined ? "delivered" : "held");
        }
      };
      const batches = batching(BATCH_ITEMS[isFile ? "file" : "database"], writeBatch, (error) => context.fail(error));
      const write = eachRow(context, (row) => {
        if (row.ack.wasDelivered(label)) return row;
        const item = project(row.item);
        if (!hasFields(item)) return context.drop(row, "it has only helper fields");
        const [{ url, source }, ack] = [row.facts, row.ack.part(label)];
        if (learnsColumns) widen(columns, item);
        const refusal = refusalOf?.(item);
        if (refusal !== undefined) {
          context.countFailure(url, refusal);
          ack.close("held");
          row.isRefused = true;
          return row;
        }
        for (const name of mayMissColumns ? Object.keys(item) : [])
          if (!columns.has(name))
            tally(figures.notes, `${name} is not a column: name it in the adds of the stage that sets it`);
        row.isWritten = true;
        return batches.add({ item, url, source, ack, path: row.path, part: row.part })?.then(() => row) ?? row;
      });
      return async function* (rows) {
        try {
          yield* write(rows);
        } finally {
          await batches.drain();
          await sink.close().catch(explain);
        }
      };
    };
  },
  () => ({ writes: true }),
);
