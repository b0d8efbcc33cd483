// Names a page's rows, so that a run which reads the page again knows which of them an earlier run delivered.
import { digest } from "../base/hash.ts";
import type { Entry } from "../state/item-log.ts";

/** A row is named by its values. One whose values have changed keeps the name of the `earlier` row in its place. */
export function nameRows({ items, facts }: Pick<Entry, "items" | "facts">, earlier: string[] = []): string[] {
  const twins = new Map<string, number>();
  const names = items.map((item) => {
    const hash = digest(JSON.stringify(item).replaceAll(facts.fetchedAt, "")).slice(0, 12);
    twins.set(hash, (twins.get(hash) ?? -1) + 1);
    return `${hash}${twins.get(hash) || ""}`;
  });
  const [known, present] = [new Set(earlier), new Set(names)];
  return names.map((name, index) => {
    const inItsPlace = earlier[index];
    return known.has(name) || inItsPlace === undefined || present.has(inItsPlace) ? name : inItsPlace;
  });
}
