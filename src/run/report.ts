// A run's figures: what the summary, `status`, `--stats`, `--report` and the library all show.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { replaceFile } from "../base/files.ts";
import type { StageFigures } from "../stages/figures.ts";
import { Problem } from "../base/problem.ts";
import type { Tally } from "../values/tally.ts";
import type { Item } from "../values/value.ts";
import { saveHistory } from "./history.ts";

export const REPORT_FORMAT = 1;

/** `stopped` can be resumed. `failed` ran to a bad end, and the next run starts anew. */
export type RunOutcome = "running" | "finished" | "failed" | "stopped";

export interface FieldFigures {
  page: string;
  field: string;
  filled: number;
  of: number;
  unreadable: number;
  example?: string | undefined;
  /** Why it was never filled, or what would make its values readable. */
  hint?: string | undefined;
}

export interface Report {
  format: number;
  crawl: string;
  outcome: RunOutcome;
  /** Why it failed or stopped. */
  reasons: { message: string; fix?: string | undefined }[];
  isTrial: boolean;
  /** Its outputs are in their places or, if it has stopped, on their way there. */
  isPublished: boolean;
  wasResumed: boolean;
  /** The limit that ended it. */
  limit?: "pages" | "items" | "time" | undefined;
  startedAt: string;
  /** Milliseconds of work, over all of its processes. */
  elapsed: number;
  pages: {
    read: number;
    spared: number;
    queued: number;
    skipped: Tally;
    failed: Tally;
    notes: Tally;
    linksNotFollowed: Tally;
  };
  requests: { retries: number; redirects: number; cached: number; reused?: number; bytes: number };
  /**
   * `cut`: found, but past a limit or not yet through the pipeline. `refused`: by a database, while publishing.
   * `held`: left for a later run. `spared`: given by an earlier one.
   */
  items: { found: number; failed: Tally; cut: number; kept: number; refused: Tally; held: Tally; spared: number };
  stages: StageFigures[];
  fields: FieldFigures[];
  /** Why a page type's rows, links or next page were not found. */
  hints: { subject: string; hint: string }[];
  files: { path: string; items: number; isPublished: boolean; appends: boolean }[];
  /** The first thousand pages that failed, and the first thousand items. */
  failures: { url: string; cause: string }[];
  failedItems: { url: string; cause: string }[];
  /** Milliseconds, pages and items so far. */
  timeline: [number, number, number][];
  samples: Item[];
  /** Why a webhook was not told. */
  notifyErrors?: string[];
}

export function redactReport(report: Report, redact: (text: string) => string): Report {
  const masked = (_: string, value: unknown): unknown => {
    if (typeof value === "string") return redact(value);
    return typeof value === "object" && value !== null && !Array.isArray(value)
      ? Object.fromEntries(
          Object.entries(value).map(([key, member]) => [
            Object.hasOwn(Object(member) as object, "count") ? redact(key) : key,
            member,
          ]),
        )
      : value;
  };
  return { ...(JSON.parse(JSON.stringify(report, masked)) as Report), outcome: report.outcome };
}

/** The state is locked while a run lasts, so `status` reads this copy beside it. */
export function saveStatus(folder: string, report: Report): void {
  const file = join(folder, "status.json");
  try {
    writeFileSync(`${file}.draft`, JSON.stringify({ pid: process.pid, savedAt: Date.now(), report }));
    replaceFile(`${file}.draft`, file);
    saveHistory(folder, report);
  } catch {
    // It is only a view. A full disk is reported by the write that matters.
  }
}

/** A stored report may lack the figures that were added since. */
export function completed(stored: object): Report {
  const { items, failedItems = [], outcome, isPublished = outcome === "finished" } = stored as Partial<Report>;
  return { ...stored, items: { refused: {}, held: {}, spared: 0, ...items }, failedItems, isPublished } as Report;
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

const SILENT_MS = 60_000;

export function readStatus(folder: string): Report | undefined {
  try {
    const { pid, savedAt, report } = JSON.parse(readFileSync(join(folder, "status.json"), "utf8")) as {
      pid: number;
      savedAt: number;
      report: Report;
    };
    const wasKilled = report.outcome === "running" && (!isAlive(pid) || Date.now() - savedAt > SILENT_MS);
    if (report.format !== REPORT_FORMAT) return undefined;
    return {
      ...completed(report),
      ...(wasKilled && { outcome: "stopped", reasons: [{ message: "Its process was killed." }] }),
    };
  } catch {
    return undefined;
  }
}

/** The run reached its end, but not as the crawl file expects. */
export class RunFailed extends Problem {
  override name = "RunFailed";
  readonly reasons: Report["reasons"];

  constructor(reasons: Report["reasons"]) {
    super(reasons.map(({ message }) => message).join(" "));
    this.reasons = reasons;
  }
}

/** The figures of a command that ended before its run began. */
export function reportOfNoRun(crawl: string, reason: Report["reasons"][number]): Report {
  return {
    format: REPORT_FORMAT,
    crawl,
    outcome: "stopped",
    reasons: [reason],
    isTrial: false,
    isPublished: false,
    wasResumed: false,
    startedAt: new Date().toISOString(),
    elapsed: 0,
    pages: { read: 0, spared: 0, queued: 0, skipped: {}, failed: {}, notes: {}, linksNotFollowed: {} },
    requests: { retries: 0, redirects: 0, cached: 0, bytes: 0 },
    items: { found: 0, failed: {}, cut: 0, kept: 0, refused: {}, held: {}, spared: 0 },
    stages: [],
    fields: [],
    hints: [],
    files: [],
    failures: [],
    failedItems: [],
    timeline: [],
    samples: [],
  };
}
