// Which run a command belongs to: a new one, or the last one again.
import { createHash, randomUUID } from "node:crypto";
import { closeSync, openSync, readSync } from "node:fs";
import { cannot, UsageProblem } from "../base/problem.ts";
import type { Plan } from "../plan/plan.ts";
import type { RunFacts } from "../stages/stage.ts";
import type { Database } from "../state/database.ts";
import { newProgress, type Progress } from "../state/progress.ts";
import { blankRecord, lastRecord, type RunRecord, stateRecord } from "../state/run-state.ts";
import { totalOf } from "../values/tally.ts";
import { amountOf, formatDuration } from "../values/units.ts";

export interface Choice {
  mode?: "run" | "retry" | "replay" | undefined;
  /** Discards a run that was cut off. */
  fresh?: boolean | undefined;
  /** Resumes it although `start` or `pages` has changed, or it has lain long. */
  resume?: boolean | undefined;
}

export interface OpenedRun {
  record: RunRecord;
  progress: Progress;
  isNew: boolean;
  wasCutOff: boolean;
  /** It has lain too long to stand for today, so a new run must follow it. */
  isStale?: boolean;
  notice?: string | undefined;
  /** For a new run: the one before. */
  last?: RunRecord;
}

const USUAL_PATIENCE = "12h";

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

function digestOfStartFiles({ starts }: Plan): string {
  const hash = createHash("sha1");
  for (const { file } of starts) {
    if (file === undefined) continue;
    try {
      const [descriptor, chunk] = [openSync(file, "r"), Buffer.alloc(65_536)];
      for (let size; (size = readSync(descriptor, chunk)) > 0;) hash.update(chunk.subarray(0, size));
      closeSync(descriptor);
    } catch (error) {
      throw new UsageProblem(cannot(`read ${file}`, error).message);
    }
  }
  return hash.digest("base64url").slice(0, 12);
}

function newRun(database: Database, plan: Plan, last: RunRecord, startFiles: string): OpenedRun {
  // `$time` counts seconds, and must name no two runs alike.
  const startedAt = new Date(
    Math.max(Date.now(), Date.parse(`${last.startedAt.slice(0, 19)}Z`) + 1000 || 0),
  ).toISOString();
  const subject = `${plan.subject} ${startFiles}`;
  const next: RunRecord = {
    ...blankRecord(),
    id: randomUUID(),
    startedAt,
    fingerprint: plan.fingerprint,
    startFiles,
    subject,
    lastGood: stateRecord(database).measures?.[subject],
    phase: "running",
    earlierFiles: last.files.length > 0 ? last.files : last.earlierFiles,
  };
  return {
    record: database.record("run", next, true),
    progress: database.record("progress", newProgress(), true),
    isNew: true,
    wasCutOff: false,
    last,
  };
}

/** Writes nothing yet, so that a run which cannot start leaves the last one as it was. */
export function chooseRun(database: Database, plan: Plan, { mode = "run", fresh, resume }: Choice): OpenedRun {
  const record = lastRecord(database);
  const progress = database.record("progress", newProgress());
  Object.assign(progress, { ...newProgress(), ...progress });
  if (record.phase === "publishing") return { record, progress, isNew: false, wasCutOff: true };
  const wasCutOff = record.phase === "running" && progress.requested + progress.spared > 0;
  const again = {
    record,
    progress,
    isNew: false,
    wasCutOff,
    notice: wasCutOff ? `Resuming the run of ${record.startedAt}.` : undefined,
  };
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
  const hasLostKey = plan.pipeline.some(
    ({ destination }) => destination && !destination.isKeyed && record.keyedDestinations?.includes(destination.name),
  );
  if (mode !== "run" && hasLostKey)
    throw new UsageProblem(
      `The last run of ${plan.name} wrote to a database with key, so to ${mode} it without would repeat its rows.`,
      "Put key back, or give the export another table.",
    );
  if (mode === "retry" && progress.mayDependOnSession && totalOf(progress.failures.pages) > 0)
    throw new UsageProblem(
      `The searches of ${plan.name} share addresses, so a page that is fetched again may show another search's results.`,
      "Run the whole crawl again.",
    );
  if (mode !== "run") return again;
  const startFiles = digestOfStartFiles(plan);
  if (!wasCutOff || fresh) return newRun(database, plan, record, startFiles);
  const lain = Date.now() - (record.activeAt ?? Date.parse(record.startedAt) + record.elapsed);
  const patience =
    plan.resume === "forever"
      ? Infinity
      : plan.resume === undefined
        ? Math.max(amountOf(USUAL_PATIENCE), 10 * record.elapsed)
        : amountOf(plan.resume);
  const since = `The run of ${record.startedAt} was cut off ${formatDuration(lain)} ago`;
  if (lain > patience && !resume) {
    if (plan.isIncremental)
      return { ...again, isStale: true, notice: `${since}. It is finished first, and then a new one begins.` };
    return {
      ...newRun(database, plan, record, startFiles),
      notice: `${since}, so it is dropped and a new one begins. The key resume says how long a run may lie.`,
    };
  }
  const hasChanged = record.fingerprint !== plan.fingerprint || (record.startFiles ?? startFiles) !== startFiles;
  if (!resume && hasChanged)
    throw new UsageProblem(
      `The last run of ${plan.name} was cut off, and start or pages has changed since.`,
      "Start over with --fresh, or go on with the new file with --resume.",
    );
  // Starts that are new must be queued, and the others have been seen.
  if (hasChanged) Object.assign(progress, { seeded: false, seedCounts: {} });
  record.startFiles = startFiles;
  return again;
}
