import { DATABASES } from "../../databases/index.ts";
import { FORMATS } from "../../formats/index.ts";
import * as o from "../../schema/options.ts";

const endings = [...Object.values(FORMATS), ...Object.values(DATABASES)].flatMap((kind) => kind.endings ?? []);
const schemes = Object.values(DATABASES).flatMap((kind) => kind.schemes ?? []);
const inCode = (names: string[], before: string, after: string): string =>
  names.map((name) => `\`${before}${name}${after}\``).join(", ");

const exportKeys = o.keys(
  {
    to: o.filledText({
      description: `The target, whose ending or scheme picks the format: ${inCode(endings, ".", "")}, any text format plus \`.gz\`, ${inCode(schemes, "", "://")}, \`/\` for a folder of Markdown files, or \`-\` for standard output. A path may hold \`{{ $crawl }}\`, \`{{ $time }}\` and \`{{ $batch }}\`.`,
    }),
    format: o.choice(
      [...Object.keys(FORMATS), "markdown", ...Object.keys(DATABASES).filter((name) => DATABASES[name]?.endings)],
      {
        description: "The format, where the target does not tell.",
      },
    ),
    fields: o.either([o.list(o.filledText(), { minItems: 1 }), o.table(o.filledText(), { minProperties: 1 })], {
      description:
        "The fields to write, in order: a list, or a table from output name to field. Default: all but the helpers.",
    }),
    append: o.flag({
      description:
        "Adds to the file, and leaves one valid document. Default: only after `changes`, and in a crawl with `once`, `remember` or a Redis start.",
    }),
    batch: o.count({
      description: "Starts a new file after this many items. The path needs `{{ $batch }}`, which counts from 1.",
    }),
    key: o.oneOrList(o.filledText(), { description: "For a database: fields that make a write an upsert." }),
    live: o.flag({
      description:
        "For a database: writes rows as the run goes, not when it is published. Default: only for a Redis list.",
    }),
    table: o.filledText({
      description:
        "For a database: the table, collection or list. Default: the crawl's name, or `NAME:items` in Redis.",
    }),
    encoding: o.filledText({ description: "For a text format.", default: "utf-8" }),
    delimiter: o.text({
      pattern: '^[^"\\r\\n]$',
      expected: 'one character, such as ";" or "\\t"',
      description: "For CSV.",
    }),
    raw: o.flag({
      description: "For CSV: no byte order mark, and no `'` before text that a spreadsheet would run as a formula.",
    }),
  },
  { required: ["to"] },
);

export const exportSchema = o.either([o.filledText(), exportKeys], {
  description: "Writes items, and passes them on. A bare target is short for `{ to: … }`.",
  expected: "a target such as out/items.jsonl, or a table with `to`",
  examples: ["out/items.jsonl"],
});

export type ExportOptions = o.Static<typeof exportKeys>;
