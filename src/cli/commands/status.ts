// `status`: how crawls have gone.
import { UsageProblem } from "../../base/problem.ts";
import { CrawlFileError } from "../../plan/diagnostic.ts";
import type { Plan } from "../../plan/plan.ts";
import { historyOf, type PastRun } from "../../run/history.ts";
import { readStatus, type Report } from "../../run/report.ts";
import { noRunIn, stateFolderOf } from "../../run/state-folder.ts";
import { totalOf } from "../../values/tally.ts";
import { formatCount } from "../../values/units.ts";
import { checkCrawlFiles, isOneFile, stateWithin } from "../crawl-files.ts";
import { DIAGNOSTIC_FORMATS } from "../diagnostics.ts";
import { metricsOf } from "../metrics.ts";
import { runTable, type TableRow } from "../run-table.ts";
import { summary } from "../summary.ts";
import { oneLine, padEnd, paint, print, say, widthOf } from "../terminal.ts";
import { retryCommand, type RunFlags, saveReports } from "./run.ts";

export interface StatusFlags extends RunFlags {
  format: "text" | "json" | "prometheus";
}

const timeOf = ({ startedAt }: PastRun): string => startedAt.slice(0, 16).replace("T", " ");

function printLastRun(report: Report, runs: PastRun[], retry: string): void {
  print(`${paint("dim", `Started ${report.startedAt}`)}\n${summary(report, retry)}`);
  const errors = report.stages.reduce((sum, stage) => sum + stage.errors, 0);
  for (const [title, failures, total] of [
    ["Failed pages", report.failures, totalOf(report.pages.failed)],
    ["Failed items", report.failedItems, errors],
  ] as const) {
    if (failures.length === 0) continue;
    const unlisted = total - failures.length;
    const lines = failures.map(({ url, cause }) => `  ${oneLine(url)}  ${paint("dim", oneLine(cause))}`);
    print(
      ["", paint("bold", title), ...lines, ...(unlisted > 0 ? [`  and ${formatCount(unlisted)} more`] : [])].join("\n"),
    );
  }
  if (runs.length > 1)
    print(
      `\n${runTable(
        "Started (UTC)",
        runs.toReversed().map((run) => [timeOf(run), run]),
      )}`,
    );
}

export async function status(paths: string[], flags: StatusFlags): Promise<number> {
  const isOne = isOneFile(paths);
  if (!isOne && (flags.stats ?? flags.report) !== undefined)
    throw new UsageProblem("--stats and --report show one crawl.", "For many, use --format json.");
  const checked = checkCrawlFiles(paths, { variables: flags.var, lenient: true });
  const mistakes = checked.flatMap(({ diagnostics }) => diagnostics);
  if (isOne && mistakes.length > 0) throw new CrawlFileError(mistakes);
  if (mistakes.length > 0) say(DIAGNOSTIC_FORMATS.text(mistakes));
  const folderOf = (plan: Plan): string => stateFolderOf(plan, isOne ? flags.state : stateWithin(flags.state, plan));
  const crawls = checked.flatMap(({ file, plan }) => {
    const report = plan && readStatus(folderOf(plan));
    return plan ? { crawl: plan.name, file, plan, report, runs: report ? historyOf(folderOf(plan), report) : [] } : [];
  });
  const only = isOne ? crawls[0] : undefined;
  if (only && !only.report) throw noRunIn(folderOf(only.plan), only.plan);
  if (flags.format === "prometheus") print(metricsOf(crawls));
  else if (flags.format === "json")
    print(
      JSON.stringify(
        crawls.map(({ crawl, file, runs }) => ({ crawl, file, runs })),
        null,
        2,
      ),
    );
  else if (only?.report) printLastRun(only.report, only.runs, retryCommand(only.file, flags, only.plan.redact));
  else {
    const width = Math.max(5, ...crawls.map(({ file }) => widthOf(file)));
    const rows = crawls.map(({ file, runs }): TableRow => {
      const last = runs.at(-1);
      return last ? [`${padEnd(file, width)}  ${timeOf(last)}`, last] : [file, "never run"];
    });
    print(runTable(`${"Crawl".padEnd(width)}  Started (UTC)`, rows));
  }
  if (only?.report) await saveReports(only.report, flags, only.runs);
  if (mistakes.length > 0) return 2;
  return crawls.some(({ report }) => report?.outcome === "failed" || report?.outcome === "stopped") ? 1 : 0;
}
