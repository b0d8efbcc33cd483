// `run`, `retry` and `replay`.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, parse } from "node:path";
import { loadPlan, type LoadSettings } from "../../plan/load.ts";
import type { Variables } from "../../plan/variables.ts";
import type { Choice } from "../../run/choose-run.ts";
import { type Report, reportOfNoRun } from "../../run/report.ts";
import { historyOf, type PastRun } from "../../run/history.ts";
import { BatchRunner, type BatchRunnerSettings } from "../../run/batch-runner.ts";
import { ReaderLeft } from "../../stages/export.ts";
import { cannot, Problem, UsageProblem } from "../../base/problem.ts";
import { formatCount } from "../../values/units.ts";
import { type Progress, showProgress } from "../progress.ts";
import { Interrupted, stopSignal } from "../signals.ts";
import { headline, summary, verdict } from "../summary.ts";
import { limitHeapGrowth } from "../heap.ts";
import { paint, say } from "../terminal.ts";

export interface RunFlags extends Choice {
  outputs?: LoadSettings["outputs"];
  var?: Variables;
  limit?: number;
  state?: string;
  threads?: number;
  redis?: string;
  tasks?: number;
  cache?: boolean;
  offline?: boolean;
  stats?: string;
  report?: string;
  accept?: boolean;
  quiet?: boolean;
  verbose?: boolean;
  jobs?: number;
  print?: boolean;
}

export function retryCommand(
  file: string,
  { state, outputs = [], var: variables = {} }: RunFlags,
  redact: (text: string) => string,
): string {
  const words = [
    file,
    ...(state ? ["--state", state] : []),
    ...outputs.flatMap(({ to, append }) => [append ? "-o" : "-O", to]),
    ...Object.entries(variables).flatMap(([name, value]) => ["--var", `${name}=${value}`]),
  ];
  return redact(`runcrawl retry ${words.map((word) => (/^[\w./:=@-]+$/.test(word) ? word : `'${word}'`)).join(" ")}`);
}

function save(file: string, text: string): void {
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  } catch (error) {
    throw cannot(`write ${file}`, error);
  }
}

export function saveStats(figures: Report | Report[], { stats }: Pick<RunFlags, "stats">): void {
  if (stats !== undefined) save(stats, `${JSON.stringify(figures, null, 2)}\n`);
}

export function cacheOf({ cache, offline, mode }: RunFlags): BatchRunnerSettings["cache"] {
  if (offline) return { mode: "offline" };
  return cache ? { mode: mode === "retry" ? "refresh" : "use" } : undefined;
}

export async function saveReports(
  report: Report,
  flags: Pick<RunFlags, "stats" | "report">,
  runs: PastRun[] = [],
): Promise<void> {
  saveStats(report, flags);
  if (flags.report !== undefined)
    save(flags.report, await (await import("../report/page.ts")).reportPage(report, runs));
}

/** `--stats` never shows an earlier run, however this one ends: a kill leaves what is written first. */
export async function run(file: string, flags: RunFlags): Promise<number> {
  const { name } = parse(file);
  saveStats(reportOfNoRun(name, { message: "The run has not ended, or its process was killed." }), flags);
  let runner: BatchRunner | undefined;
  try {
    return await runCrawl(file, flags, (started) => (runner = started));
  } catch (error) {
    const fix = error instanceof Problem ? error.fix : undefined;
    const reason = { message: error instanceof Problem ? error.message : "runcrawl met an error of its own.", fix };
    saveStats(runner?.report ?? reportOfNoRun(name, reason), flags);
    throw error;
  }
}

async function runCrawl(file: string, flags: RunFlags, onStart: (runner: BatchRunner) => void): Promise<number> {
  const plan = loadPlan(file, { variables: flags.var, outputs: flags.outputs, printsByDefault: true });
  limitHeapGrowth(plan);
  const retry = retryCommand(file, flags, plan.redact);
  let progress: Progress | undefined;
  const current = new BatchRunner(plan, {
    ...flags,
    cache: cacheOf(flags),
    signal: stopSignal(),
    onRunEnd: (report) =>
      progress?.say(
        `${headline(report)}: ${formatCount(report.items.kept, "item")}. ${report.reasons.map(({ message }) => message).join(" ")}`,
      ),
    stdout: process.stdout,
    tell: (_, message) => progress?.say(message),
  });
  onStart(current);
  if (!flags.quiet) progress = await showProgress(() => current.report, process.stdout.isTTY && plan.prints);
  let problem: Problem | undefined;
  try {
    for await (const _ of current.items());
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    problem = error;
  } finally {
    progress?.stop();
  }
  const { report } = current;
  if (problem instanceof ReaderLeft && report) await saveReports(report, flags);
  if (problem instanceof ReaderLeft) return 0;
  if (problem && (!report || problem instanceof UsageProblem)) throw problem;
  if (!report) return 0;
  if (!flags.quiet) say(summary(report, retry));
  else if (problem || report.notifyErrors) say(verdict(report, retry).join("\n"));
  // In a series, the last run may have gone well although the whole did not.
  if (problem && report.outcome === "finished") say(paint("red", problem.message));
  await saveReports(report, flags, report.isTrial ? [] : historyOf(current.state, report));
  return problem instanceof Interrupted ? problem.exitCode : problem ? 1 : 0;
}
