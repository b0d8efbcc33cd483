// The last run of each crawl, in Prometheus's text format.
import type { PastRun } from "../run/history.ts";

export interface CrawlHistory {
  crawl: string;
  file: string;
  /** The oldest first. */
  runs: PastRun[];
}

type Read = (last: PastRun, runs: PastRun[]) => number | undefined;

const seconds = (run: PastRun | undefined): number | undefined => run && Date.parse(run.startedAt) / 1000;

const GAUGES: [name: string, help: string, read: Read][] = [
  [
    "last_run_success",
    "Whether the last run that ended has finished well.",
    (_, runs) => {
      const ended = runs.findLast(({ outcome }) => outcome !== "running");
      return ended && Number(ended.outcome === "finished");
    },
  ],
  ["running", "Whether a run is under way.", ({ outcome }) => Number(outcome === "running")],
  ["last_run_timestamp_seconds", "When the last run began.", seconds],
  [
    "last_success_timestamp_seconds",
    "When the last finished run began.",
    (_, runs) => seconds(runs.findLast(({ outcome }) => outcome === "finished")),
  ],
  ["last_run_duration_seconds", "How long the last run took.", ({ elapsed }) => elapsed / 1000],
  ["last_run_pages", "Pages that the last run read.", ({ pages }) => pages],
  ["last_run_failed_pages", "Pages that failed in the last run.", ({ failedPages }) => failedPages],
  ["last_run_items", "Items that the last run found.", ({ found }) => found],
  ["last_run_new_items", "Items that were new in the last run.", ({ changes }) => changes?.new],
  ["last_run_changed_items", "Items that had changed in the last run.", ({ changes }) => changes?.changed],
  ["last_run_gone_items", "Items that were gone in the last run.", ({ changes }) => changes?.gone],
];

const label = (text: string): string => `"${text.replaceAll(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;

export function metricsOf(crawls: CrawlHistory[]): string {
  return GAUGES.flatMap(([name, help, read]) => {
    const samples = crawls.flatMap(({ crawl, file, runs }) => {
      const last = runs.at(-1);
      const value = last && read(last, runs);
      return value === undefined ? [] : `runcrawl_${name}{crawl=${label(crawl)},file=${label(file)}} ${value}`;
    });
    return samples.length > 0 ? [`# HELP runcrawl_${name} ${help}`, `# TYPE runcrawl_${name} gauge`, ...samples] : [];
  }).join("\n");
}
