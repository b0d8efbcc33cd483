// `--print`: the crawl file that a URL stands for.
import { stringify } from "yaml";
import { UsageProblem } from "../../base/problem.ts";
import { loadPlan, type LoadSettings } from "../../plan/load.ts";
import { crawlOfUrl, isUrl } from "../../plan/url-crawl.ts";
import { exportEntry } from "../../stages/export.ts";
import type { Value } from "../../values/value.ts";
import { print } from "../terminal.ts";

export function printCrawl([address = "", other]: string[], outputs: LoadSettings["outputs"] = []): number {
  if (!isUrl(address) || other !== undefined)
    throw new UsageProblem("--print shows the crawl file that one URL stands for.");
  loadPlan(address, { outputs });
  const crawl = crawlOfUrl(address);
  const pipeline = [...(crawl.pipeline as Value[]), ...outputs.map(({ to, append }) => exportEntry(to, append))];
  print(stringify({ ...crawl, pipeline }, { lineWidth: 0 }).trimEnd());
  return 0;
}
