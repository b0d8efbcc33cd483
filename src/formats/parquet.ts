// Parquet, with the types that the crawl file declares.
import type { ParquetWriter } from "hyparquet-writer";
import { type FieldKind, type Item, sizeOf, toList, toText, type Value } from "../values/value.ts";
import type { Format } from "./format.ts";

type SchemaElement = ConstructorParameters<typeof ParquetWriter>[0]["schema"][number];

/** A row group is held in memory, so it ends at this many rows or characters. */
const [GROUP_ROWS, GROUP_CHARACTERS] = [20_000, 16_000_000];
const PHYSICAL: Record<string, SchemaElement["type"]> = { number: "DOUBLE", integer: "INT64", boolean: "BOOLEAN" };

function schemaOf(name: string, kind: string): SchemaElement[] {
  const optional = { name, repetition_type: "OPTIONAL" } as const;
  if (!kind.endsWith("[]"))
    return [
      PHYSICAL[kind]
        ? { ...optional, type: PHYSICAL[kind] }
        : { ...optional, type: "BYTE_ARRAY", converted_type: "UTF8" },
    ];
  return [
    { ...optional, converted_type: "LIST", num_children: 1 },
    { name: "list", repetition_type: "REPEATED", num_children: 1 },
    ...schemaOf("element", kind.slice(0, -2)),
  ];
}

/** Gives nothing if the column cannot hold the value. */
function cellOf(value: Value | undefined, kind: string): unknown {
  if (value === null || value === undefined) return null;
  if (kind.endsWith("[]")) {
    const cells = toList(value).map((member) => cellOf(member, kind.slice(0, -2)));
    return cells.includes(undefined) ? undefined : cells;
  }
  if (!PHYSICAL[kind]) return toText(value);
  const whole = kind === "integer" && /^-?\d+$/.test(toText(value)) ? BigInt(toText(value)) : undefined;
  if (whole !== undefined && BigInt.asIntN(64, whole) === whole) return whole;
  return typeof value === kind ? value : undefined;
}

export const parquet: Format = {
  endings: ["parquet"],
  isText: false,
  isTabular: true,
  refusals:
    ({ columns }) =>
    (item) => {
      for (const [name, kind] of columns)
        if (PHYSICAL[kind.replace("[]", "")] && cellOf(item[name], kind) === undefined)
          return `${name} does not fit its Parquet column of type ${kind}; give the field type: text`;
      return undefined;
    },
  async open(emit, layout) {
    const library = await import("hyparquet-writer");
    const columns = Array.from(layout.columns, ([name, kind]: [string, FieldKind]) => ({
      name,
      kind,
      data: [] as unknown[],
      offsetIndex: false,
    }));
    const bytes = new library.ByteWriter();
    const schema = [
      { name: "root", num_children: columns.length },
      ...columns.flatMap(({ name, kind }) => schemaOf(name, kind)),
    ];
    const writer = new library.ParquetWriter({ writer: bytes, schema });
    let [rows, characters] = [0, 0];
    const drain = async (): Promise<void> => {
      await emit(bytes.getBytes());
      bytes.index = 0;
    };
    const endGroup = async (): Promise<void> => {
      await writer.write({ columnData: columns, rowGroupSize: rows });
      for (const column of columns) column.data = [];
      [rows, characters] = [0, 0];
      await drain();
    };
    const add = (item: Item): void => {
      for (const { name, kind, data } of columns) data.push(cellOf(item[name], kind));
    };
    return {
      async write(items) {
        items.forEach(add);
        rows += items.length;
        characters += sizeOf(items);
        if (rows >= GROUP_ROWS || characters >= GROUP_CHARACTERS) await endGroup();
      },
      async end() {
        if (rows > 0) await endGroup();
        await writer.finish();
        await drain();
      },
    };
  },
};
