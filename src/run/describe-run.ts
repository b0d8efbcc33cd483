// The report of a run as it stands, with secrets masked.
import type { Plan } from "../plan/plan.ts";
import type { Database } from "../state/database.ts";
import { FailedPages } from "../state/failures.ts";
import { targetOf } from "../state/ledger.ts";
import type { OpenedRun } from "./choose-run.ts";
import { gatherFigures } from "./figures.ts";
import { FAILURES_LISTED } from "./item-counts.ts";
import { redactReport, type Report, REPORT_FORMAT } from "./report.ts";
import type { RunAttempt } from "./run-attempt.ts";

export interface CurrentRun {
  database: Database;
  opened: OpenedRun;
  attempt: RunAttempt;
  began: number;
}

function firstFailures(database: Database): Report["failures"] {
  try {
    return new FailedPages(database).first(FAILURES_LISTED);
  } catch {
    // A state that cannot be read is the run's own reason.
    return [];
  }
}

export function describeRun(
  plan: Plan,
  { database, opened, attempt, began }: CurrentRun,
  outcome: Report["outcome"],
  reasons: Report["reasons"] = [],
): Report {
  const { record, progress, wasCutOff } = opened;
  const { isTrial } = attempt.facts;
  const isPublished = (outcome === "finished" && !isTrial) || record.phase === "publishing";
  const figures = gatherFigures(plan, progress, attempt.pipeline);
  const report: Report = {
    format: REPORT_FORMAT,
    crawl: plan.name,
    outcome,
    reasons,
    isTrial,
    isPublished,
    wasResumed: wasCutOff,
    limit: attempt.crawler?.limit,
    startedAt: record.startedAt,
    elapsed: Math.round(performance.now() - began),
    ...figures,
    pages: { ...figures.pages, queued: attempt.crawler?.frontier.pending ?? 0 },
    files: attempt.ledger.written.files.map((file) => ({
      path: isPublished ? targetOf(file) : file.partial,
      items: file.items,
      appends: file.base !== undefined,
      isPublished,
    })),
    failures: outcome === "running" ? [] : firstFailures(database),
    timeline: record.timeline,
  };
  return redactReport(report, plan.redact);
}
