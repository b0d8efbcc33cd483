// A line for each of a crawl's last runs. It lies beside the state, which is locked while a run lasts.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { replaceFile } from "../base/files.ts";
import { totalOf } from "../values/tally.ts";
import type { Report } from "./report.ts";

const [HISTORY_FORMAT, MOST_RUNS] = [1, 100];

export interface PastRun extends Pick<Report, "startedAt" | "outcome" | "elapsed"> {
  pages: number;
  failedPages: number;
  found: number;
  kept: number;
  changes?: { new: number; changed: number; gone: number } | undefined;
  reason?: string | undefined;
}

export function pastRunOf({ startedAt, outcome, elapsed, pages, items, stages, reasons }: Report): PastRun {
  const changes = stages.find((stage) => stage.changes)?.changes;
  return {
    startedAt,
    outcome,
    elapsed,
    pages: pages.read,
    failedPages: totalOf(pages.failed),
    found: items.found,
    kept: items.kept,
    changes: changes && { new: changes.new, changed: changes.changed, gone: changes.gone },
    reason: reasons[0]?.message,
  };
}

function storedRuns(folder: string): PastRun[] {
  try {
    const { format, runs } = JSON.parse(readFileSync(join(folder, "history.json"), "utf8")) as {
      format: number;
      runs: PastRun[];
    };
    return format === HISTORY_FORMAT ? runs : [];
  } catch {
    return [];
  }
}

/** The runs up to `latest`, the oldest first. An earlier one that never ended was killed. */
export function historyOf(folder: string, latest: Report): PastRun[] {
  const earlier = storedRuns(folder).filter(({ startedAt }) => startedAt !== latest.startedAt);
  for (const run of earlier) if (run.outcome === "running") run.outcome = "stopped";
  return [...earlier, pastRunOf(latest)].slice(-MOST_RUNS);
}

export function saveHistory(folder: string, latest: Report): void {
  const file = join(folder, "history.json");
  writeFileSync(`${file}.draft`, JSON.stringify({ format: HISTORY_FORMAT, runs: historyOf(folder, latest) }));
  replaceFile(`${file}.draft`, file);
}
