// `run` with a folder or several files: all of them in one process.
import { setMaxListeners } from "node:events";
import { messageOf, Problem, UsageProblem } from "../../base/problem.ts";
import { atMost } from "../../base/waiting.ts";
import type { Plan } from "../../plan/plan.ts";
import { BatchRunner } from "../../run/batch-runner.ts";
import { pastRunOf } from "../../run/history.ts";
import { type Report, reportOfNoRun } from "../../run/report.ts";
import { SharedResources } from "../../run/shared-resources.ts";
import { isDatabaseTarget, ReaderLeft } from "../../stages/export.ts";
import { formatCount, formatDuration } from "../../values/units.ts";
import { checkCrawlFiles, stateWithin } from "../crawl-files.ts";
import { DIAGNOSTIC_FORMATS } from "../diagnostics.ts";
import { showLive } from "../progress.ts";
import { runTable, type TableRow } from "../run-table.ts";
import { Interrupted, stopSignal } from "../signals.ts";
import { verdict } from "../summary.ts";
import { paint, say } from "../terminal.ts";
import { cacheOf, retryCommand, type RunFlags, saveStats } from "./run.ts";

const USUAL_JOBS = 4;

interface Job {
  file: string;
  plan: Plan | undefined;
  runner?: BatchRunner;
  /** Set when it has ended. */
  exitCode?: number;
  report?: Report;
}

function checkFlags({ report, outputs = [] }: RunFlags): void {
  if (report !== undefined)
    throw new UsageProblem("--report shows one crawl.", "Afterwards, use runcrawl status FILE --report for each.");
  const shared = outputs.find(({ to }) => to !== "-" && !to.includes("$crawl") && !isDatabaseTarget(to));
  if (shared) throw new UsageProblem(`Every crawl would write ${shared.to}.`, "Put {{ $crawl }} in the path.");
}

function rowOf({ file, plan, runner, report = runner?.report }: Job): TableRow {
  return [file, plan ? (report ? pastRunOf(report) : "not begun") : "broken"];
}

export async function runMany(paths: string[], flags: RunFlags): Promise<number> {
  checkFlags(flags);
  const began = performance.now();
  const checked = checkCrawlFiles(paths, { variables: flags.var, outputs: flags.outputs, printsByDefault: true });
  const jobs = checked.map(({ file, plan, diagnostics }): Job => {
    if (plan) return { file, plan };
    say(DIAGNOSTIC_FORMATS.text(diagnostics));
    return { file, plan, exitCode: 2, report: reportOfNoRun(file, { message: diagnostics[0]?.message ?? "" }) };
  });
  const saveAllStats = (): void => {
    const reports = jobs.map(
      ({ file, report }) => report ?? reportOfNoRun(file, { message: "The run has not ended." }),
    );
    saveStats(reports, flags);
  };
  saveAllStats();
  const plans = jobs.flatMap(({ plan }) => plan ?? []);
  const [signal, shared] = [stopSignal(), new SharedResources(plans, flags.threads)];
  setMaxListeners(0, signal, process.stdout);
  const tableNow = (): string => {
    const running = jobs.filter(({ runner }) => runner).map(rowOf);
    return `${runTable("Crawl", running, false)}\n${jobs.filter(({ report }) => report).length} of ${jobs.length} done`;
  };
  const progress = flags.quiet
    ? undefined
    : await showLive(tableNow, process.stdout.isTTY && plans.some(({ prints }) => prints));
  const flagsFor = (plan: Plan): RunFlags => ({ ...flags, state: stateWithin(flags.state, plan) ?? "" });

  const perform = async (job: Job, plan: Plan): Promise<void> => {
    if (signal.aborted) return;
    const runner = (job.runner = new BatchRunner(plan, {
      ...flags,
      state: stateWithin(flags.state, plan),
      cache: cacheOf(flags),
      shared,
      signal,
      stdout: process.stdout,
      tell: (_, message) => progress?.say(`${job.file}: ${message}`),
    }));
    try {
      for await (const _ of runner.items());
      Object.assign(job, { exitCode: 0, report: runner.report });
    } catch (error) {
      const reason = { message: plan.redact(messageOf(error)), fix: error instanceof Problem ? error.fix : undefined };
      job.exitCode = error instanceof ReaderLeft ? 0 : error instanceof UsageProblem ? 2 : 1;
      job.report = runner.report ?? reportOfNoRun(plan.name, reason);
    } finally {
      delete job.runner;
    }
  };
  const inTurn = atMost(flags.jobs ?? USUAL_JOBS);
  await Promise.all(jobs.flatMap((job) => (job.plan ? inTurn(() => perform(job, job.plan as Plan)) : [])));
  progress?.stop();
  await shared.close();
  saveAllStats();

  const unwell = jobs.filter(({ exitCode }) => exitCode !== 0);
  if (!flags.quiet) say(runTable("Crawl", jobs.map(rowOf), false));
  for (const { file, plan, report, exitCode } of jobs) {
    const lines = plan && report ? verdict(report, retryCommand(file, flagsFor(plan), plan.redact)) : [];
    if (lines.length > 0 && (exitCode !== 0 || !flags.quiet || report?.notifyErrors))
      say(["", paint("bold", file), ...lines].join("\n"));
  }
  const total = `${formatCount(jobs.length - unwell.length)} of ${formatCount(jobs.length, "crawl")} finished in ${formatDuration(performance.now() - began)}.`;
  if (!flags.quiet || unwell.length > 0) say(`\n${paint(unwell.length > 0 ? "red" : "green", total)}`);
  return signal.reason instanceof Interrupted
    ? signal.reason.exitCode
    : Math.max(0, ...unwell.map(({ exitCode = 1 }) => exitCode));
}
