// The figures of the items that one attempt has taken through the pipeline.
import type { Tally } from "../values/tally.ts";
import { isEmpty, type Item, sizeOf, withoutHelpers } from "../values/value.ts";

const SAMPLES = 12;
const LARGEST_SAMPLE = 20_000;
export const FAILURES_LISTED = 1000;

/** For each field: how many items have a value in it, and how many have it at all. */
export type Fills = Map<string, { filled: number; of: number }>;

export function countFills(fills: Fills, item: Item): void {
  for (const name in item) {
    const fill = fills.getOrInsertComputed(name, () => ({ filled: 0, of: 0 }));
    fill.of++;
    if (!isEmpty(item[name])) fill.filled++;
  }
}

export class ItemCounts {
  /** By page type, as found. */
  readonly found = new Map<string, Fills>();
  readonly exported: Fills = new Map();
  readonly samples: Item[] = [];
  readonly failures: { url: string; cause: string }[] = [];
  /** Those that wait for a later run to get what they lack. */
  readonly held: Tally = {};
  kept = 0;
  /** Items that left the pipeline without reaching an export, for whatever reason. */
  dropped = 0;
  /** Those of them that were found wrong. */
  rejected = 0;
  /** Rows that an earlier run delivered, of a page or item that it did not finish. */
  spared = 0;

  keep(item: Item): void {
    countFills(this.exported, item);
    if (++this.kept <= SAMPLES && sizeOf(item) < LARGEST_SAMPLE) this.samples.push(withoutHelpers(item));
  }

  addFailure(url: string, cause: string): void {
    if (this.failures.length < FAILURES_LISTED) this.failures.push({ url, cause });
  }
}
