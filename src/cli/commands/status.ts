import { check } from "../../plan/load.ts";
import { CrawlFileError } from "../../plan/diagnostic.ts";
import { readStatus } from "../../run/report.ts";
import { stateFolderOf } from "../../run/state-folder.ts";
import { UsageProblem } from "../../base/problem.ts";
import { totalOf } from "../../values/tally.ts";
import { formatCount } from "../../values/units.ts";
import { summary } from "../summary.ts";
import { oneLine, paint, print } from "../terminal.ts";
import { retryCommand, type RunFlags, saveReports } from "./run.ts";

export async function status(file: string, flags: RunFlags): Promise<number> {
  const { plan, diagnostics } = check(file, { variables: flags.var, lenient: true });
  if (!plan) throw new CrawlFileError(diagnostics);
  const folder = stateFolderOf(plan, flags.state);
  const report = readStatus(folder);
  if (!report)
    throw new UsageProblem(
      `There is no run of ${plan.name} in ${folder}.`,
      "Run the crawl first, or name its state with --state DIR.",
    );
  print(`${paint("dim", `Started ${report.startedAt}`)}\n${summary(report, retryCommand(file, flags, plan.redact))}`);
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
  await saveReports(report, flags);
  return 0;
}
