// Finds the rows of a list by the values that some of them hold.
import type { Document, Locale } from "../document/document.ts";
import type { Match } from "../document/selectors/match.ts";
import { Element, inside } from "../document/tree/nodes.ts";
import type { FieldOptions } from "../extract/field-options.ts";
import { isEmpty, isTable, type Item, toList, toText, type Value } from "../values/value.ts";
import { ancestorsOf, kinOf, matchesOf, selectorOfRows } from "./find-rows.ts";
import { valuesIn, writePath } from "./json-sources.ts";
import { PageText } from "./page-text.ts";
import { fold } from "./similarity.ts";
import { spotsOf } from "./spots.ts";
import type { Choice } from "./steps.ts";

/** The keys by which each field makes its value of what it selects. */
export type StepsByField = Record<string, FieldOptions>;

const [MOST_ITEMS, MOST_FIELDS] = [8, 4];

/** For each item, the values that no other has: the most telling first. */
function ownValues(items: Item[]): [name: string, value: Value][][] {
  const counts = new Map<string, number>();
  const entries = items.map((item) =>
    Object.entries(item).map(([name, value]): [string, Value] => [name, toList(value)[0] ?? null]),
  );
  for (const entry of entries.flat()) counts.set(toText(entry), (counts.get(toText(entry)) ?? 0) + 1);
  const worth = (value: Value): number =>
    typeof value === "string"
      ? Math.min(value.length, 40) - (value.startsWith("http") ? 25 : 0)
      : toText(value).length / 2;
  return entries.map((own) =>
    own
      .filter((entry) => !isEmpty(entry[1]) && typeof entry[1] !== "boolean" && counts.get(toText(entry)) === 1)
      .toSorted((a, b) => worth(b[1]) - worth(a[1]))
      .slice(0, MOST_FIELDS),
  );
}

/** For each item, how many of its values each element, or each JSON object, holds. */
export function holdersOf(page: Document, items: Item[], steps: StepsByField, locale: Locale): Map<Match, number>[] {
  const byValue = new Map<string, Match[]>();
  const { root } = page;
  if (!(root instanceof Element))
    for (const [value, path] of valuesIn(root)) {
      let outer = root;
      if (typeof value !== "object")
        for (const key of path.slice(0, -1))
          byValue.getOrInsertComputed(fold(toText(value)), () => []).push((outer = (outer as Item)[key] as Value));
    }
  const around = (name: string, value: Value): Match[] =>
    root instanceof Element
      ? spotsOf({ page, scope: root }, value, { ...steps[name], all: undefined, join: undefined }, locale).flatMap(
          ({ node }) => ancestorsOf(node),
        )
      : (byValue.get(fold(toText(value))) ?? []);
  let found = 0;
  return ownValues(items).map((values) => {
    const counts = new Map<Match, number>();
    for (const [name, value] of found < MOST_ITEMS ? values : [])
      for (const holder of new Set(around(name, value))) counts.set(holder, (counts.get(holder) ?? 0) + 1);
    found += Number(counts.size > 0);
    return counts;
  });
}

/** Each item with its row: the one that holds the most of its values. */
export function pairRows(rows: Match[], holders: Map<Match, number>[]): (Match | undefined)[] {
  const known = new Set(rows);
  const chosen = holders.map(
    (counts) => [...counts].filter(([row]) => known.has(row)).toSorted((a, b) => b[1] - a[1])[0]?.[0],
  );
  return chosen.map((row) => (chosen.indexOf(row) === chosen.lastIndexOf(row) ? row : undefined));
}

function jsonLists(json: Value): Choice[] {
  const lists = [...valuesIn(json)].filter(([value]) => Array.isArray(value) && value.some(isTable));
  return [
    ...new Set(lists.map(([, path]) => writePath([...path.map((key) => (typeof key === "number" ? -1 : key)), -1]))),
  ].map((select) => ({ select, cost: select.length / 100 }));
}

function markupLists(holders: Map<Match, number>[]): Choice[] {
  const [counts = new Map<Match, number>()] = holders
    .filter(({ size }) => size > 0)
    .toSorted((a, b) => Math.max(...b.values()) - Math.max(...a.values()));
  const most = Math.max(...counts.values());
  const isShared = (element: Match): boolean =>
    holders.filter((others) => (others.get(element) ?? 0) >= Math.max(1, Math.max(...others.values()))).length > 1;
  const rows = [...counts]
    .filter(([element, count]) => count === most && !isShared(element))
    .map(([element]) => element as Element);
  return rows.slice(0, 16).flatMap((row) => {
    const text = PageText.of(row);
    const kin = kinOf(row).filter((other) => text.lengthOf(other) > 0 || text.lengthOf(row) === 0);
    if (kin.length < 2) return [];
    const { select, cost } = selectorOfRows(kin);
    // Of a row and the parts within it, the row has room for more fields.
    return {
      select,
      cost:
        Math.min(cost, 12) -
        2 * Math.log2(kin.length) -
        1.5 * Math.log2(text.lengthOf(row) + 1) -
        (/^(a|span|td|h\d|p)$/.test(row.name) ? 0 : 2),
    };
  });
}

export interface FoundList {
  each: string;
  rows: Match[];
  /** For each item, its row if that was found. */
  paired: (Match | undefined)[];
}

/** The lists that have rows for these items, the best first. */
export function findLists(page: Document, holders: Map<Match, number>[]): FoundList[] {
  const lists = (page.root instanceof Element ? markupLists(holders) : jsonLists(page.root)).map(({ select, cost }) => {
    const rows = matchesOf(select, page.root);
    const paired = pairRows(rows, holders);
    const held = paired.reduce<number>(
      (sum, row, index) => sum + (row === undefined ? 0 : (holders[index]?.get(row) ?? 0)),
      0,
    );
    return { each: select, rows, paired, held, cost };
  });
  const sorted = lists.filter(({ held }) => held > 0).toSorted((a, b) => b.held - a.held || a.cost - b.cost);
  // A grid's row holds as much, but its cards are more.
  return sorted.filter(
    (list) =>
      !sorted.some(
        (other) =>
          other.held >= list.held &&
          other.rows.length >= 1.8 * list.rows.length &&
          isEvenlySplit(list.rows, other.rows),
      ),
  );
}

/** Each of `inner` lies in one of `outer`, and they make up nearly all of its text. */
function isEvenlySplit(outer: Match[], inner: Match[]): boolean {
  const [first] = outer;
  if (!(first instanceof Element)) return false;
  const text = PageText.of(first);
  const within = (inner as Element[]).filter(
    (row) => row.index > first.index && row.index < first.end && inside(row).length > 1,
  );
  return within.length > 1 && within.reduce((sum, row) => sum + text.lengthOf(row), 0) > 0.9 * text.lengthOf(first);
}
