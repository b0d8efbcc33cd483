// Runs as a table, a line each.
import type { PastRun } from "../run/history.ts";
import { formatCount, formatDuration } from "../values/units.ts";
import { excerpt } from "../values/value.ts";
import { oneLine, padEnd, paint, widthOf } from "./terminal.ts";

/** A text stands for a crawl that has no run to show. */
export type TableRow = [name: string, run: PastRun | string];

const HEADINGS = ["", "Outcome", "Time", "Pages", "Failed", "Items", "Changes"];
const STYLES = { finished: "green", failed: "red", stopped: "yellow", running: "cyan" } as const;

function cellsOf([name, run]: TableRow): string[] {
  if (typeof run === "string") return [oneLine(name), run];
  const { outcome, elapsed, pages, failedPages, found, changes } = run;
  const counts = [pages, failedPages, found].map((count) => formatCount(count));
  const changed = changes && outcome === "finished" ? `+${changes.new} ~${changes.changed} -${changes.gone}` : "";
  return [oneLine(name), outcome, formatDuration(elapsed), ...counts, changed];
}

export function runTable(heading: string, rows: TableRow[], showsReasons = true): string {
  const cells = rows.map(cellsOf);
  const headings = [heading, ...HEADINGS.slice(1, cells.some((row) => row[6]) ? undefined : -1)];
  const widths = headings.map((title, at) =>
    cells.reduce((most, row) => Math.max(most, widthOf(row[at] ?? "")), title.length),
  );
  const padded = (row: string[]): string[] =>
    widths.map((width, at) => (at >= 2 && at <= 5 ? (row[at] ?? "").padStart(width) : padEnd(row[at] ?? "", width)));
  const lines = rows.map(([, run], index) => {
    const [name, outcome = "", ...rest] = padded(cells[index] ?? []);
    const isRun = typeof run !== "string";
    const reason = isRun && showsReasons && run.reason ? [paint("dim", oneLine(excerpt(run.reason, 100)))] : [];
    return [name, paint(isRun ? STYLES[run.outcome] : "yellow", outcome), ...rest, ...reason].join("  ").trimEnd();
  });
  return [paint("bold", padded(headings).join("  ").trimEnd()), ...lines].join("\n");
}
