// The crawl's own figures. They are saved with each commit, so a resumed run counts on from them.
import type { Note } from "../document/document.ts";
import { type Tally, tally } from "../values/tally.ts";

export interface Failures {
  pages: Tally;
  /** Those that count against `expect.failed`. */
  counted: number;
  starts: number;
  /** Next pages, whose loss cuts a chain short. */
  chains: Tally;
}

/** The figures of one page type. */
export interface TypeFigures {
  requested: number;
  spared: number;
  failed: Tally;
  /** Dead links, and links that led to a download or off the site. */
  gone: Tally;
  missed: Tally;
  hasRows: boolean;
  /** The most selectors that found something on one page. */
  mostFilled: number;
}

export interface Progress {
  /** The last id given to a request or a log entry. */
  lastId: number;
  seeded: boolean;
  /** Until then: how far each start entry has been queued, by its index. */
  seedCounts: Record<number, number>;
  /** What earlier runs held back has been logged. */
  hasOverdue?: boolean;
  starts: number;
  /** Domains that the start URLs redirected to. */
  adopted: string[];
  /** Pages requested and settled: read, skipped or failed. */
  requested: number;
  read: number;
  /** Pages that `once` spared. */
  spared: number;
  /** The items that those gave when they were read. */
  sparedItems: number;
  items: number;
  types: Record<string, TypeFigures>;
  /** Some page was seen to be a list with nothing in it. */
  hasEmptyList?: boolean;
  /** The limit at which pages were left unfetched. */
  limit?: "pages" | "time";
  /** It stopped for a cause that failed its last pages too. */
  retriesOnResume?: boolean;
  /** Searches that were read one at a time led to the same request, which may be right only just after its search. */
  mayDependOnSession?: boolean;
  /** Chains whose pages wait to be merged. */
  endedChains: { chain: number; length: number; carried: string[]; variant?: string | undefined }[];
  retries: number;
  redirects: number;
  cached: number;
  reused: number;
  /** A limit left pages that no `retry` or `replay` will fetch. */
  hasUnfetched?: boolean;
  bytes: number;
  /** `TYPE items`, `TYPE follow` and `TYPE paginate`, for each that has ever given something. */
  fruitful: string[];
  skipped: Tally;
  skippedStarts: number;
  failures: Failures;
  notes: Record<Note["kind"], Tally>;
}

export function noFailures(): Failures {
  return { pages: {}, counted: 0, starts: 0, chains: {} };
}

export function newProgress(): Progress {
  const counts = {
    lastId: 0,
    starts: 0,
    requested: 0,
    read: 0,
    spared: 0,
    items: 0,
    retries: 0,
    redirects: 0,
    cached: 0,
    reused: 0,
    bytes: 0,
    skippedStarts: 0,
  };
  return {
    ...counts,
    sparedItems: 0,
    types: {},
    endedChains: [],
    seeded: false,
    seedCounts: {},
    adopted: [],
    fruitful: [],
    skipped: {},
    failures: noFailures(),
    notes: { unreadable: {}, link: {}, page: {}, item: {}, hint: {} },
  };
}

/** Sitemaps are counted as a page type of their own. */
export const SITEMAPS = " sitemaps";

export function typeOf({ to, sitemap }: { to: string; sitemap?: number | undefined }): string {
  return sitemap === undefined ? to : SITEMAPS;
}

export function figuresOf({ types }: Progress, type: string): TypeFigures {
  if (!Object.hasOwn(types, type))
    types[type] = { requested: 0, spared: 0, failed: {}, gone: {}, missed: {}, hasRows: false, mostFilled: 0 };
  return types[type] as TypeFigures;
}

export function note(progress: Progress, { kind, subject, example, fix }: Note): void {
  tally(progress.notes[kind], subject, example, fix);
  const entry = fix === undefined ? undefined : progress.notes[kind][subject];
  if (entry && entry.fix === undefined) Object.assign(entry, { example, fix });
}

export function noteFruitful({ fruitful }: Progress, type: string, part: "items" | "follow" | "paginate"): void {
  // It is asked for every page, and comparing costs less than putting a name together.
  const isKnown = fruitful.some(
    (name) => name.length === type.length + 1 + part.length && name.startsWith(type) && name.endsWith(part),
  );
  if (!isKnown) fruitful.push(`${type} ${part}`);
}
