// Which run a command belongs to: a new one, or the last one again.
import { randomUUID } from "node:crypto";
import { UsageProblem } from "../base/problem.ts";
import type { Plan } from "../plan/plan.ts";
import type { RunFacts } from "../stages/stage.ts";
import type { Database } from "../state/database.ts";
import { newProgress, type Progress } from "../state/progress.ts";
import { blankRecord, lastRecord, type RunRecord, stateRecord } from "../state/run-state.ts";

export interface Choice {
  mode?: "run" | "retry" | "replay" | undefined;
  /** Discards a run that was cut off. */
  fresh?: boolean | undefined;
  /** Resumes it although `start` or `pages` has changed. */
  resume?: boolean | undefined;
}

export interface OpenedRun {
  record: RunRecord;
  progress: Progress;
  isNew: boolean;
  wasCutOff: boolean;
}

export function factsOf(database: Database, record: RunRecord, { name, isIncremental }: Plan): RunFacts {
  const { id, startedAt, attempts: attempt, isFromFormat1 = false, phase } = record;
  const state = stateRecord(database).id;
  return {
    id,
    crawl: name,
    startedAt,
    state,
    attempt,
    isFromFormat1,
    isIncremental,
    isTrial: false,
    isPublished: phase === "publishing",
  };
}

/** Writes nothing yet, so that a run which cannot start leaves the last one as it was. */
export function chooseRun(database: Database, plan: Plan, { mode = "run", fresh, resume }: Choice): OpenedRun {
  const record = lastRecord(database);
  const progress = database.record("progress", newProgress());
  if (record.phase === "publishing") return { record, progress, isNew: false, wasCutOff: true };
  const wasCutOff = record.phase === "running" && progress.requested + progress.spared > 0;
  if (mode !== "run" && record.phase === "none")
    throw new UsageProblem(
      `There is no earlier run of ${plan.name} to ${mode}.`,
      "Run the crawl first, or name its state with --state DIR.",
    );
  if (mode === "replay" && record.phase !== "ended")
    throw new UsageProblem(
      `The last run of ${plan.name} did not reach its end, so its items are not all there.`,
      "Complete it with runcrawl retry.",
    );
  if (mode === "run" && wasCutOff && !fresh && !resume && record.fingerprint !== plan.fingerprint) {
    throw new UsageProblem(
      `The last run of ${plan.name} was cut off, and start or pages has changed since.`,
      "Start over with --fresh, or go on with the new file with --resume.",
    );
  }
  if (mode !== "run" || (wasCutOff && !fresh)) return { record, progress, isNew: false, wasCutOff };
  const earlierFiles = record.files.length > 0 ? record.files : record.earlierFiles;
  // `$time` counts seconds, and must name no two runs alike.
  const startedAt = new Date(
    Math.max(Date.now(), Date.parse(`${record.startedAt.slice(0, 19)}Z`) + 1000 || 0),
  ).toISOString();
  const next: RunRecord = {
    ...blankRecord(),
    id: randomUUID(),
    startedAt,
    fingerprint: plan.fingerprint,
    phase: "running",
    earlierFiles,
  };
  return {
    record: database.record("run", next, true),
    progress: database.record("progress", newProgress(), true),
    isNew: true,
    wasCutOff: false,
  };
}
