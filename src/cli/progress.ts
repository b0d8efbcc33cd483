// What a run shows while it lasts: one live line on a terminal, and a plain line now and then in a log.
import type { Report } from "../run/report.ts";
import { totalOf } from "../values/tally.ts";
import { formatCount, formatDuration } from "../values/units.ts";
import { forStream, oneLine, paint, say } from "./terminal.ts";

const [LIVE_MS, LOG_MS] = [200, 10_000];

export interface Progress {
  say(message: string): void;
  stop(): void;
}

function lineOf({ crawl, elapsed, pages, items, stages, timeline }: Report): string {
  const [[fromTime = 0, fromPages = 0] = [], [toTime = 0, toPages = 0] = []] = [timeline.at(-20), timeline.at(-1)];
  const rate = ((toPages - fromPages) * 1000) / Math.max(1, toTime - fromTime);
  const media = stages.reduce((sum, { media: one }) => sum + (one ? one.downloaded + one.uptodate : 0), 0);
  const failed = totalOf(pages.failed);
  const parts = [
    `${formatCount(pages.read, "page")} (${rate < 10 ? rate.toFixed(1) : formatCount(Math.round(rate))}/s)`,
    `${formatCount(pages.queued)} queued`,
    formatCount(items.kept, "item"),
    media > 0 && formatCount(media, "file"),
    failed > 0 && paint("red", `${formatCount(failed)} failed`),
  ];
  return `${paint("bold", crawl)} ${paint("dim", formatDuration(elapsed))}  ${parts.filter(Boolean).join(" · ")}`;
}

export function showProgress(reportNow: () => Report | undefined, sharesTerminal: boolean): Promise<Progress> {
  return showLive(() => {
    const report = reportNow();
    return report?.outcome === "running" ? lineOf(report) : undefined;
  }, sharesTerminal);
}

/** `sharesTerminal`: items are printed to the same terminal, where a live line would garble them. */
export async function showLive(textNow: () => string | undefined, sharesTerminal: boolean): Promise<Progress> {
  const isLive = process.stderr.isTTY && process.env.TERM !== "dumb" && !sharesTerminal;
  const live = isLive ? (await import("log-update")).createLogUpdate(process.stderr, { showCursor: true }) : undefined;
  const timer = setInterval(
    () => {
      const text = textNow();
      if (text === undefined) return;
      if (live) live(forStream(text, process.stderr));
      else say(text);
    },
    live ? LIVE_MS : LOG_MS,
  );
  return {
    say(message) {
      live?.clear();
      say(oneLine(message));
    },
    stop() {
      clearInterval(timer);
      live?.clear();
    },
  };
}
