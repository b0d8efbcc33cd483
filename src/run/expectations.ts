// Whether a run that has reached its end went well.
import { NEEDS_RENDER, NO_CONTENT } from "../content/no-content.ts";
import type { Plan } from "../plan/plan.ts";
import { type Progress, SITEMAPS } from "../state/progress.ts";
import { type Tally, tally, totalOf } from "../values/tally.ts";
import { amountOf, formatCount, formatShare } from "../values/units.ts";
import type { Pipeline } from "./pipeline.ts";
import type { Report } from "./report.ts";

type Reason = Report["reasons"][number];
type Share = [failed: number, all: number, noun: string, causes: Tally];

/** Dead links, downloads among the pages and refused files are usual, until they are most of this many. */
const MANY = 10;
const isMost = (part: number, all: number): boolean => all >= MANY && 2 * part > all;

function commonest(
  counts: Tally,
): { cause: string; example?: string | undefined; fix?: string | undefined } | undefined {
  const [first] = Object.entries(counts).toSorted((a, b) => b[1].count - a[1].count);
  return first && { ...first[1], cause: first[0] };
}

function sharesOf(
  { failures, requested, spared, sparedItems, items, notes, types }: Progress,
  { figures, counts }: Pipeline,
): Share[] {
  const byType = Object.entries(types).map(([type, one]): Share => {
    const all = one.requested + one.spared;
    const causes = isMost(totalOf(one.gone) + totalOf(one.missed), all)
      ? { ...one.gone, ...one.missed, ...one.failed }
      : one.failed;
    return [totalOf(causes), all, type === SITEMAPS ? "sitemap" : `${type} page`, causes];
  });
  const media = figures
    .flatMap((stage) => stage.media ?? [])
    .map((one) => {
      const all = one.downloaded + one.uptodate + totalOf(one.leftOut);
      return { all, lost: one.lost + (isMost(one.refused, all) ? one.refused : 0), causes: one.leftOut };
    });
  const sum = (key: "all" | "lost"): number => media.reduce((total, one) => total + one[key], 0);
  const itemCauses: Tally = structuredClone(notes.item);
  for (const { url, cause } of counts.failures) tally(itemCauses, cause, url);
  const brokenItems = totalOf(notes.item) + figures.reduce((total, stage) => total + stage.errors, 0);
  // Thousands of good images must not hide a site whose pages fail, nor good products a list that does.
  return [
    [failures.counted, requested + spared, "page", failures.pages],
    ...byType,
    [
      failures.counted + sum("lost"),
      requested + spared + sum("all"),
      "request",
      media.find((one) => one.lost > 0)?.causes ?? {},
    ],
    [brokenItems, items + sparedItems + totalOf(notes.item), "item", itemCauses],
  ];
}

function tooManyFailed({ expect }: Plan, shares: Share[]): Reason[] {
  const [failed, all = 0, noun, causes = {}] =
    shares.find(([part, total]) => part > amountOf(expect.failed) * total + 1e-9) ?? [];
  const { cause, example, fix = "To allow as many, raise expect.failed." } = commonest(causes) ?? {};
  if (failed === undefined) return [];
  const most = cause === undefined ? "" : ` Most often: ${cause}${example ? `, as at ${example}` : ""}.`;
  return [
    {
      message: `expect.failed: ${formatCount(failed)} of ${formatCount(all, noun)} failed (${formatShare(failed, all)}), and at most ${expect.failed} may.${most}`,
      fix,
    },
  ];
}

/** An item with no text is usual for a page here and there. For most pages, the crawl has not seen the site. */
function mostlyWithoutContent({ site }: Plan, { notes, types }: Progress): Reason[] {
  const readsText = (type: string): boolean => {
    const { auto, fields } = site.pages[type] ?? {};
    return auto === "article" && (fields?.text ?? fields?.markdown) !== undefined;
  };
  const all = Object.entries(types).reduce(
    (sum, [type, one]) => sum + (readsText(type) ? one.requested + one.spared : 0),
    0,
  );
  const causes = Object.fromEntries(
    Object.entries(notes.page).filter(([cause]) => [NO_CONTENT, NEEDS_RENDER].includes(cause)),
  );
  const { cause, example, fix } = commonest(causes) ?? {};
  if (all === 0 || 2 * totalOf(causes) <= all) return [];
  return [
    {
      message: `${formatCount(totalOf(causes))} of ${formatCount(all, "page")} gave no text. Most often ${cause}, as at ${example}.`,
      fix,
    },
  ];
}

export function unmetExpectations(plan: Plan, progress: Progress, pipeline: Pipeline, limit = Infinity): Reason[] {
  const { expect } = plan;
  const { failures, starts, skippedStarts } = progress;
  // What has changed is no sample of the whole, so a crawl with `changes` is judged by all that was compared.
  const changes = pipeline.figures.find((stage) => stage.changes)?.changes;
  const kept = changes
    ? Math.max(pipeline.counts.kept - changes.gone, changes.new + changes.changed + changes.same)
    : pipeline.counts.kept;
  const { exported, found } = pipeline.counts;
  if (starts > 0 && failures.starts + skippedStarts >= starts) {
    const { cause, example, fix } = commonest(failures.pages) ?? commonest(progress.skipped) ?? {};
    return [{ message: `${starts === 1 ? "The start URL" : "Every start URL"} failed: ${cause} (${example}).`, fix }];
  }
  const reasons: Reason[] = Object.entries(failures.chains).map(([cause, { example, fix }]) => ({
    message: `A next page failed, so the pages after it were not reached: ${example} (${cause}).`,
    fix,
  }));
  // A chain's failure has been told, and needs no share beside it.
  if (totalOf(failures.chains) < totalOf(failures.pages) || reasons.length === 0)
    reasons.push(...tooManyFailed(plan, sharesOf(progress, pipeline)));
  reasons.push(...mostlyWithoutContent(plan, progress));
  const fewest = Math.min(expect.items, limit);
  if (kept < fewest)
    reasons.push({
      message: `expect.items: the run gave ${formatCount(kept, "item")}, and must give at least ${formatCount(fewest)}.`,
    });
  if (plan.mustFindItems && progress.items + progress.spared === 0 && !progress.hasEmptyList && reasons.length === 0)
    reasons.push({
      message: "The run found no item, not even one that an earlier run gave.",
      fix: "runcrawl try FILE shows what the selectors see. If the site may have none, set expect.items to 0.",
    });
  for (const [field, share] of kept > 0 ? Object.entries(expect.filled ?? {}) : []) {
    const whole = changes ? [...found.values()].flatMap((fills) => fills.get(field) ?? []) : [];
    const { filled, of } =
      whole.length > 0
        ? whole.reduce((a, b) => ({ filled: a.filled + b.filled, of: a.of + b.of }))
        : (exported.get(field) ?? { filled: 0, of: pipeline.counts.kept });
    if (filled < amountOf(share) * of - 1e-9)
      reasons.push({
        message: `expect.filled: ${field} has a value in ${formatShare(filled, of)} of the items, and must have one in ${share}.`,
      });
  }
  return reasons;
}

/** Some of a database's rules can be tried only by writing. */
export function refusedWhilePublishing(plan: Plan, { items, stages, pages }: Report): Reason[] {
  const refused = totalOf(items.refused);
  const failed = refused + totalOf(items.failed) + stages.reduce((sum, stage) => sum + stage.errors, 0);
  const all = items.found + pages.spared + totalOf(items.failed);
  const reasons = refused > 0 ? tooManyFailed(plan, [[failed, all, "item", items.refused]]) : [];
  if (refused > 0 && reasons.length === 0 && (plan.isIncremental || plan.comparesRuns))
    reasons.push({
      message: `A database refused ${formatCount(refused, "item")} that no later run will give again.`,
      fix: commonest(items.refused)?.fix,
    });
  return reasons.map(({ message, fix }) => ({ message: `${message} The rest is published.`, fix }));
}
