// Names a page's rows, so that a run which reads the page again knows which of them an earlier run delivered.
import { digest } from "../base/hash.ts";
import type { Entry } from "../state/item-log.ts";

/** Names texts by what they say. Twins are numbered. */
export function namesOf(texts: string[]): string[] {
  const twins = new Map<string, number>();
  return texts.map((text) => {
    const hash = digest(text).slice(0, 12);
    twins.set(hash, (twins.get(hash) ?? -1) + 1);
    return `${hash}${twins.get(hash) || ""}`;
  });
}

/** A row's name, and the digests of those of its values that no other row has. */
export type NamedRow = [name: string, ...ownValues: string[]];

/** A row is named by its values. One that has changed keeps the name of the `earlier` row with which it shares a value of its own. */
export function nameRows({ items, facts }: Pick<Entry, "items" | "facts">, earlier: NamedRow[] = []): NamedRow[] {
  const values = items.map((item) =>
    Object.entries(item).map((field) => digest(JSON.stringify(field).replaceAll(facts.fetchedAt, "")).slice(0, 8)),
  );
  const uses = new Map<string, number>();
  for (const value of values.flat()) uses.set(value, (uses.get(value) ?? 0) + 1);
  const names = namesOf(values.map(String));
  const [known, present] = [new Set(earlier.map(([name]) => name)), new Set(names)];
  const changed = earlier.filter(([name]) => !present.has(name));
  const owners = new Map(changed.flatMap(([name, ...own]) => own.map((value) => [value, name])));
  const isOnlyRow = items.length === 1 && earlier.length === 1;
  return names.map((name, index) => {
    const own = values[index]?.filter((value) => uses.get(value) === 1) ?? [];
    const former = isOnlyRow
      ? earlier[0]?.[0]
      : own.map((value) => owners.get(value)).find((owner) => owner !== undefined && !present.has(owner));
    if (known.has(name) || former === undefined) return [name, ...own];
    present.add(former);
    return [former, ...own];
  });
}
