// `for`: the combinations of values that a start or a link is repeated for.
import { Problem } from "../base/problem.ts";
import * as o from "../schema/options.ts";
import type { Place } from "../schema/place.ts";
import { compileExpression, type Evaluate, type PageFacts } from "../values/expression.ts";
import type { Names } from "../values/names.ts";
import { type Clock, isNumeric, type Range, rangeSeries, type Series, seriesOf } from "../values/series.ts";
import { compileValue, isTemplate } from "../values/template.ts";
import { formatCount } from "../values/units.ts";
import {
  type Columns,
  type FieldKind,
  isEmpty,
  isTable,
  type Item,
  toList,
  toText,
  type Value,
} from "../values/value.ts";
import { fieldNames } from "./field-options.ts";

export const MAX_LINKS = 500_000;

const end = (description: string): ReturnType<typeof o.shaped<string | number>> =>
  o.shaped({ type: ["string", "number"], description });

const sourceKeys = o.keys(
  {
    from: end("The first number or day. A day is `2026-03-31`, `today`, or a distance from today such as `-7d`."),
    to: end("The last, which is included."),
    step: end("Default: 1, or for days `1d`. Also `1w`, `1mo` and `1y`."),
    file: o.filledText({
      description: "A CSV file, relative to the crawl file. Each row is a value, with its columns by name.",
    }),
  },
  o.exactlyOne("from", "file"),
);

const members = o.list(o.shaped<Value>({}), { minItems: 1 });
const ORDER = "Makes a request for each combination of these values. Templates see them, and they are carried.";

export const startLoopOption = o.table(
  o.either([members, sourceKeys], {
    expected: "a list, a range with from and to, or a table with file",
    placeholder: [null],
  }),
  { description: `${ORDER} Each is a list, a range or a file.`, propertyNames: fieldNames, minProperties: 1 },
);

export const linkLoopOption = o.table(
  o.either([o.filledText(), members, sourceKeys], {
    expected: "a list, an expression, a range with from and to, or a table with file",
    placeholder: [null],
  }),
  {
    description: `${ORDER} Each is a list, a range, a file or an expression. A range's ends may be templates.`,
    propertyNames: fieldNames,
    minProperties: 1,
  },
);

export type Loop = o.Static<typeof linkLoopOption>;
type LoopValues = Loop[string];

/** The rows of each `file`, by the path of its place. */
export type FileRows = Record<string, Item[]>;

export function fileOf(values: LoopValues): string | undefined {
  return typeof values === "object" && !Array.isArray(values) ? values.file : undefined;
}

function kindOf(values: LoopValues): FieldKind {
  if (typeof values === "string") return "any";
  if (fileOf(values) !== undefined) return "nested";
  if (!Array.isArray(values) && ![values.from, values.to].some((one) => isNumeric(one ?? null)))
    return isTemplate(values.from) && isTemplate(values.to) ? "any" : "text";
  const samples = Array.isArray(values)
    ? values
    : [values.from, values.step ?? 1].map((one) => (isTemplate(one) ? 0.5 : Number(one)));
  if (samples.every((one) => typeof one === "string")) return "text";
  return samples.every(Number.isInteger) ? "integer" : samples.every(Number.isFinite) ? "number" : "any";
}

export function columnsOfLoop(loop: Loop = {}): Columns {
  return new Map(Object.entries(loop).map(([name, values]) => [name, kindOf(values)]));
}

function isComputed(values: LoopValues): boolean {
  return (
    typeof values === "string" || (!Array.isArray(values) && [values.from, values.to, values.step].some(isTemplate))
  );
}

export function constantSeries(values: LoopValues, place: Place, rows: FileRows, clock: Clock): Series {
  if (fileOf(values) !== undefined) return seriesOf(rows[place.path.join("/")] ?? []);
  return Array.isArray(values) ? seriesOf(values) : rangeSeries(values as Range, clock);
}

/** Reports what can be known without a page. `most` is how many combinations there may be. */
export function checkLoop(
  { for: loop = {}, carry = {} }: { for?: Loop; carry?: object },
  place: Place,
  rows: FileRows,
  timezone: string | undefined,
  most: number,
): void {
  let total = 1;
  for (const [name, values] of Object.entries(loop)) {
    const at = place.at("for", name);
    if (Object.hasOwn(carry, name))
      at.reportKey(`${name} is in both for and carry.`, "What for gives is carried already.");
    const isRange = isTable(values) && "from" in values;
    if (isRange && values.to === undefined) at.reportKey("A range needs both from and to.");
    else if (isTable(values) && !isRange && Object.keys(values).length > 1) at.reportKey("A file has no to or step.");
    else if (!isComputed(values)) {
      const clock = { now: new Date().toISOString(), timezone };
      const { count } = at.attempt(() => constantSeries(values, at, rows, clock), seriesOf([null]));
      if (count === 0 && isRange) at.report("This range runs backwards.", "Its from must not come after its to.");
      total *= count;
    }
  }
  if (total > most)
    place.at("for").reportKey(`This gives ${formatCount(total, "request")}, and the limit is ${formatCount(most)}.`);
}

export type Repeat = (item: Item, facts: PageFacts, now: string) => AsyncGenerator<Item>;

/** For a link. Each value sees the page's fields, and the values before it. */
export function compileLoop(
  loop: Loop,
  place: Place,
  given: Names,
  rows: FileRows,
  timezone: string | undefined,
): Repeat {
  const fields = given.fields && new Set(given.fields.keys());
  const parts = Object.entries(loop).map(([name, values]) => {
    const at = place.at(name);
    let compute: Evaluate | undefined;
    if (typeof values === "string" && !isTemplate(values)) compute = compileExpression(values, at, { fields });
    else if (isComputed(values)) compute = compileValue(values as Value, at, { fields });
    fields?.add(name);
    const seriesFor = async (item: Item, facts: PageFacts, now: string): Promise<Series> => {
      if (!compute) return constantSeries(values, at, rows, { now, timezone });
      const value = await compute(item, facts);
      if (typeof values === "string") return seriesOf(toList(value).filter((member) => !isEmpty(member)));
      const range = value as unknown as Range;
      try {
        if (isEmpty(range.from) || isEmpty(range.to)) throw new Problem("an end of the range is empty");
        return rangeSeries(range, { now, timezone });
      } catch (error) {
        throw error instanceof Problem ? at.problem(error.message.replace(/\.$/, "")) : error;
      }
    };
    return { name, seriesFor };
  });
  return (item, facts, now) => {
    let total = 0;
    async function* from(depth: number, chosen: Item): AsyncGenerator<Item> {
      const part = parts[depth];
      if (!part) return yield chosen;
      const series = await part.seriesFor({ ...item, ...chosen }, facts, now);
      if (depth === parts.length - 1) total += series.count;
      if (Math.max(total, series.count) > MAX_LINKS)
        throw place.problem(`it gives more than ${formatCount(MAX_LINKS, "link")}`);
      for (let index = 0; index < series.count; index++)
        yield* from(depth + 1, { ...chosen, [part.name]: series.at(index) });
    }
    return from(0, {});
  };
}

export function countsFromToday(loop: Loop = {}): boolean {
  return Object.values(loop).some(
    (values) =>
      isTable(values) && [values.from, values.to].some((day) => /^(today|[+-]?\d+ ?[a-z]+)$/.test(toText(day))),
  );
}
