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

export interface Progress {
  /** The last id given to a request or a log entry. */
  lastId: number;
  seeded: boolean;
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
  items: number;
  retries: number;
  redirects: number;
  cached: number;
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
    bytes: 0,
    skippedStarts: 0,
  };
  return {
    ...counts,
    seeded: false,
    adopted: [],
    fruitful: [],
    skipped: {},
    failures: noFailures(),
    notes: { unreadable: {}, link: {}, page: {}, item: {}, hint: {} },
  };
}

export function note(progress: Progress, { kind, subject, example }: Note): void {
  tally(progress.notes[kind], subject, example);
}
