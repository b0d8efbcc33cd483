// The closing summary, which accounts for every request and item.
import { changeCounts } from "../run/notification-text.ts";
import type { Report } from "../run/report.ts";
import type { StageFigures } from "../stages/figures.ts";
import { type Tally, totalOf } from "../values/tally.ts";
import { formatCount, formatDuration, formatShare, formatSize } from "../values/units.ts";
import { excerpt } from "../values/value.ts";
import { oneLine, padEnd, paint, widthOf } from "./terminal.ts";

const REASONS_SHOWN = 8;

type Section = [title: string, lines: string[]];

function counted(parts: [count: number, what: string][]): string {
  return parts
    .filter(([count], index) => count > 0 || index === 0)
    .map(([count, what]) => `${formatCount(count)} ${what}`)
    .join(", ");
}

function reasons(counts: Tally, verb: string, style: "red" | "yellow" = "yellow"): string[] {
  const entries = Object.entries(counts).toSorted((a, b) => b[1].count - a[1].count);
  const lines = entries
    .slice(0, REASONS_SHOWN)
    .flatMap(([reason, { count, example, fix }]) => [
      `  ${paint(style, `${formatCount(count)} ${verb}`)}: ${oneLine(reason)}${example ? paint("dim", `  ${count > 1 ? "e.g. " : ""}${oneLine(excerpt(example, 120))}`) : ""}`,
      ...(fix ? [`    ${paint("green", oneLine(fix))}`] : []),
    ]);
  const rest = totalOf(Object.fromEntries(entries.slice(REASONS_SHOWN)));
  return rest > 0 ? [...lines, `  ${formatCount(rest)} more ${verb}, for other reasons`] : lines;
}

function pagesSection({ pages, requests }: Report): Section {
  const head = counted([
    [pages.read, "read"],
    [pages.spared, "taken by an earlier run"],
    [totalOf(pages.skipped), "skipped"],
    [totalOf(pages.failed), "failed"],
    [pages.queued, "not fetched"],
  ]);
  const extras = [
    [requests.redirects, "redirected"],
    [requests.retries, "retried"],
    [requests.reused ?? 0, "reused"],
    [requests.cached, "from the cache"],
  ] as const;
  const traffic = [
    formatSize(requests.bytes),
    ...extras.filter(([count]) => count > 0).map(([count, what]) => `${formatCount(count)} ${what}`),
  ].join(", ");
  return [
    "Pages",
    [
      `${head} ${paint("dim", `(${traffic})`)}`,
      ...reasons(pages.failed, "failed", "red"),
      ...reasons(pages.skipped, "skipped"),
      ...reasons(pages.notes, "noted"),
      ...reasons(pages.linksNotFollowed, "not followed"),
    ],
  ];
}

function itemsSection({ items, stages }: Report): Section {
  const added = stages.reduce((sum, stage) => sum + stage.added, 0);
  const head = counted([
    [items.found, "found"],
    [added, "added"],
    [items.cut, "not reached"],
    [items.spared, "given by an earlier run"],
  ]);
  const perStage = stages.flatMap(({ name, dropped, notes }) => [
    ...reasons(dropped, `dropped by ${name}`),
    ...reasons(notes, `noted by ${name}`),
  ]);
  return [
    "Items",
    [
      `${head}, ${paint("bold", `${formatCount(items.kept)} kept`)}`,
      ...reasons(items.failed, "failed", "red"),
      ...reasons(items.refused, "refused", "red"),
      ...reasons(items.held, "held back for the next run"),
      ...perStage,
    ],
  ];
}

function changesSection({ changes }: StageFigures): Section[] {
  if (!changes) return [];
  const unseen =
    changes.unseen > 0
      ? [
          `  ${paint("yellow", `${formatCount(changes.unseen)} not seen`)}: the run may have missed them, so they are not gone`,
        ]
      : [];
  return [["Changes", [`${changeCounts(changes)}, ${formatCount(changes.same)} the same`, ...unseen]]];
}

function mediaSection({ media }: StageFigures): Section[] {
  if (!media) return [];
  const head = counted([
    [media.downloaded, "downloaded"],
    [media.uptodate, "up to date"],
    [totalOf(media.leftOut), "left out"],
  ]);
  return [
    [
      media.isImages ? "Images" : "Files",
      [`${head} ${paint("dim", `(${media.store})`)}`, ...reasons(media.leftOut, "left out")],
    ],
  ];
}

function fieldsSection({ fields, hints }: Report): Section {
  const names = fields.map(({ page, field }) =>
    fields.every((other) => other.page === page) ? field : `${page}.${field}`,
  );
  const width = Math.max(...names.map(widthOf));
  const lines = fields.map(({ filled, of, unreadable, example, hint }, index) => {
    const share = formatShare(filled, of).padStart(5);
    const notes = [unreadable > 0 && `${formatCount(unreadable)} unreadable, e.g. ${JSON.stringify(example)}`, hint]
      .filter(Boolean)
      .join("  ");
    return `${padEnd(oneLine(names[index] ?? ""), width)} ${filled === 0 ? paint("red", share) : share}${notes && `  ${paint("yellow", oneLine(notes))}`}`;
  });
  return ["Fields", [...lines, ...hints.map(({ subject, hint }) => `${subject}: ${paint("yellow", oneLine(hint))}`)]];
}

function outputSection({ files, stages, isTrial, isPublished }: Report): Section {
  const others = stages.flatMap(({ output }) =>
    output && !output.isFile && (output.isLive || isPublished) && !(isTrial && output.target !== "standard output")
      ? {
          path: output.table === undefined ? output.target : `${output.target}, ${output.table}`,
          items: output.items,
          appends: false,
        }
      : [],
  );
  const lines = [...files, ...others].map(
    ({ path, items, appends }) =>
      `${path} ${paint("dim", `(${formatCount(items, "item")}${appends ? " added" : ""})`)}`,
  );
  return ["Output", lines.length > 10 ? [...lines.slice(0, 8), `and ${formatCount(lines.length - 8)} more`] : lines];
}

export function headline({ crawl, outcome, elapsed, limit, isTrial }: Report): string {
  const time = formatDuration(elapsed);
  if (outcome === "running") return `${crawl} has been running for ${time}`;
  if (outcome !== "finished") return `${crawl} ${outcome} after ${time}`;
  return isTrial
    ? `${crawl}: trial finished in ${time}`
    : `${crawl} finished in ${time}${limit ? `, at limits.${limit}` : ""}`;
}

/** Puts the user's own file and options into a command that a message suggests. */
function withCommand(text: string, retry: string): string {
  const words = retry.replace(/^runcrawl retry /, "");
  return text.replace(
    /runcrawl (replay|try|repair) FILE/g,
    (_, verb: string) =>
      `runcrawl ${verb} ${verb === "replay" ? words : words.replaceAll(verb === "try" ? / (-[oO]|--state) ('[^']*'|\S+)/g : / -[oO] ('[^']*'|\S+)/g, "")}`,
  );
}

/** What went wrong and how to go on. `retry` is the command that fetches what failed. */
export function verdict(report: Report, retry: string): string[] {
  const { outcome, files, isTrial } = report;
  const lines = report.reasons.flatMap(({ message, fix }) => [
    paint("red", oneLine(message)),
    ...(fix ? [`  ${paint("green", withCommand(fix, retry))}`] : []),
  ]);
  const partials = files.filter((file) => !file.isPublished).map((file) => file.path);
  const where = partials.length > 0 ? ` The items so far are in ${excerpt(partials.join(", "), 200)}.` : "";
  const wasWithheld = where !== "" || report.stages.some(({ output }) => output && !output.isLive);
  if (report.isPublished && outcome === "stopped") lines.push("Publishing was begun, and is not complete.");
  else if (wasWithheld && !report.isPublished && outcome !== "running") lines.push(`Nothing was published.${where}`);
  const hasFailures = totalOf(report.pages.failed) > 0 || report.stages.some((stage) => stage.media?.lost);
  lines.push(...(report.notifyErrors ?? []).map((message) => paint("red", oneLine(message))));
  if (isTrial) return lines;
  if (outcome === "stopped") lines.push("To go on, run the same command again.");
  else if (hasFailures && outcome !== "running") lines.push(`To fetch what failed: ${retry}`);
  return lines;
}

export function summary(report: Report, retry: string): string {
  const sections = [
    pagesSection(report),
    itemsSection(report),
    ...report.stages.flatMap(changesSection),
    ...report.stages.flatMap(mediaSection),
    fieldsSection(report),
    outputSection(report),
  ];
  const body = sections.flatMap(([title, lines]) =>
    lines.map((line, index) => `${index === 0 ? paint("bold", title.padEnd(8)) : " ".repeat(8)}${line}`),
  );
  const style = report.outcome === "finished" ? "green" : report.outcome === "failed" ? "red" : "yellow";
  const closing = verdict(report, retry);
  return [
    paint(style, headline(report)),
    "",
    ...body.map((line) => withCommand(line, retry)),
    ...(closing.length > 0 ? ["", ...closing] : []),
  ].join("\n");
}
