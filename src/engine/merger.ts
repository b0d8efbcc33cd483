// Makes one item of each chain with `merge`. An ended chain waits a little, since it may be only the tail of another.
import { fieldOptionsOf } from "../extract/fields.ts";
import type { SiteSpec } from "../extract/page-graph.ts";
import { type ChainPage, ChainPages } from "../state/chain-pages.ts";
import type { Database } from "../state/database.ts";
import type { Frontier, Lease } from "../state/frontier.ts";
import type { Progress } from "../state/progress.ts";
import { isEmpty, type Item, toText, type Value } from "../values/value.ts";

export interface MergerParts {
  database: Database;
  site: SiteSpec;
  frontier: Frontier;
  progress: Progress;
  /** How many ended chains may wait. */
  mostWaiting: number;
  log(merged: ChainPage, variant: string | undefined): void;
}

/** Lists are joined, and otherwise the first value wins. */
function mergeValues(values: Value[], join: string | undefined): Value {
  const filled = values.filter((value) => !isEmpty(value));
  if (values.some(Array.isArray)) return values.flatMap((value) => value ?? []);
  return (join !== undefined && filled.length > 1 ? filled.map(toText).join(join) : filled[0]) ?? values[0] ?? null;
}

export class Merger {
  private readonly parts: MergerParts;
  private readonly pages: ChainPages;

  constructor(parts: MergerParts) {
    this.parts = parts;
    this.pages = new ChainPages(parts.database);
  }

  add(chain: number, page: ChainPage): void {
    this.pages.add(chain, page);
  }

  end({ id, request: { chain = id, pageNumber = 1, carry = {}, variant } }: Lease): void {
    const { progress, mostWaiting } = this.parts;
    const waiting = progress.endedChains.push({ chain, length: pageNumber, carried: Object.keys(carry), variant });
    if (waiting >= 2 * mostWaiting || (waiting >= mostWaiting && this.pages.chains <= waiting)) this.flush();
  }

  flush(): void {
    const { progress, frontier, site } = this.parts;
    for (const { chain, carried, variant } of progress.endedChains.splice(0).toSorted((a, b) => b.length - a.length)) {
      const pages = this.pages.take(chain);
      const [first, ...rest] = pages;
      if (!first || frontier.has(`\ttail ${first.key}`)) continue;
      for (const { key } of rest) if (key !== undefined) frontier.see(`\ttail ${key}`);
      const { fields = {} } = site.pages[first.facts.page] ?? {};
      const items = pages.flatMap((page) => page.items);
      const merged = Object.keys(items[0] ?? {}).map((name) => {
        const values = items.map((item) => item[name] ?? null);
        const { all, join } = fieldOptionsOf(fields[name] ?? {});
        return [
          name,
          carried.includes(name)
            ? (values.find((value) => !isEmpty(value)) ?? values[0])
            : mergeValues(values, all ? join : undefined),
        ];
      });
      const roughDates = pages.flatMap(({ facts }) => Object.entries(facts.roughDates ?? {}));
      this.parts.log(
        {
          facts: { ...first.facts, roughDates: roughDates.length > 0 ? Object.fromEntries(roughDates) : undefined },
          items: items.length > 0 ? [Object.fromEntries(merged) as Item] : [],
          visits: pages.flatMap((page) => page.visits),
          isIncomplete: pages.some((page) => page.isIncomplete) || undefined,
        },
        variant,
      );
    }
  }

  /** How many chains have not ended. */
  get open(): number {
    return this.pages.chains - this.parts.progress.endedChains.length;
  }
}
