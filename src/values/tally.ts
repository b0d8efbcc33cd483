import { excerpt } from "./value.ts";

/** Counts by reason, each with its first example. It is plain data, so that it can be stored and reported. */
export type Tally = Record<string, { count: number; example?: string | undefined; fix?: string | undefined }>;

const MOST_REASONS = 100;

export function tally(counts: Tally, reason: string, example?: string, fix?: string): void {
  const isKnown = Object.hasOwn(counts, reason);
  const key = isKnown || Object.keys(counts).length < MOST_REASONS ? reason : "other reasons";
  const entry = Object.hasOwn(counts, key) ? counts[key] : undefined;
  if (entry) entry.count++;
  else counts[key] = { count: 1, example: example && excerpt(example, 2000), fix };
}

export function totalOf(counts: Tally): number {
  return Object.values(counts).reduce((sum, { count }) => sum + count, 0);
}

/** Takes back one count. */
export function untally(counts: Tally, reason: string): void {
  const entry = counts[reason];
  if (entry && --entry.count === 0) delete counts[reason];
}
