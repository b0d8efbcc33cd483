// Whether a run that has reached its end went well.
import type { Progress } from "../state/progress.ts";
import type { Plan } from "../plan/plan.ts";
import { type Tally, tally, totalOf } from "../values/tally.ts";
import { amountOf, formatCount, formatShare } from "../values/units.ts";
import type { Pipeline } from "./pipeline.ts";
import type { Report } from "./report.ts";

function commonest(counts: Tally): { cause: string; fix: string | undefined } | undefined {
  const [first] = Object.entries(counts).toSorted((a, b) => b[1].count - a[1].count);
  return first && { cause: first[0], fix: first[1].fix };
}

export function unmetExpectations(
  { expect }: Plan,
  progress: Progress,
  pipeline: Pipeline,
  limit = Infinity,
): Report["reasons"] {
  const reasons: Report["reasons"] = [];
  const unmet = (message: string, fix?: string): number => reasons.push({ message, fix });
  const { failures, starts, skippedStarts, spared, items, notes } = progress;
  const requested = progress.requested + spared;
  if (starts > 0 && failures.starts + skippedStarts >= starts) {
    const { cause, fix } = commonest(failures.pages) ?? commonest(progress.skipped) ?? {};
    unmet(`${starts === 1 ? "The start URL" : "Every start URL"} failed: ${cause}.`, fix);
    return reasons;
  }
  for (const [cause, { example }] of Object.entries(failures.chains))
    unmet(`A next page failed, so the pages after it were not reached: ${example} (${cause}).`);

  const media = pipeline.figures.flatMap((stage) => stage.media ?? []);
  const lost = failures.counted + media.reduce((sum, one) => sum + one.lost, 0);
  const made = requested + media.reduce((sum, one) => sum + one.downloaded + one.uptodate + totalOf(one.leftOut), 0);
  const broken = totalOf(notes.item) + pipeline.figures.reduce((sum, stage) => sum + stage.errors, 0);
  const itemCauses: Tally = {};
  for (const { url, cause } of pipeline.counts.failures) tally(itemCauses, cause, url);
  // Thousands of good images must not hide a site whose pages fail.
  const shares = [
    [failures.counted, requested, "page", failures.pages],
    [lost, made, "request", media.find((one) => one.lost > 0)?.leftOut],
    [broken, items + spared + totalOf(notes.item), "item", { ...notes.item, ...itemCauses }],
  ] as const;
  const [failed, all, noun, causes = {}] =
    shares.find(([part, total]) => part > amountOf(expect.failed) * total + 1e-9) ?? [];
  const { cause, fix } = commonest(causes) ?? {};
  if (failed !== undefined)
    unmet(
      `expect.failed: ${formatCount(failed)} of ${formatCount(all ?? 0, noun)} failed (${formatShare(failed, all ?? 0)}), and at most ${expect.failed} may.${cause ? ` Most often: ${cause}.` : ""}`,
      fix,
    );

  const fewest = Math.min(expect.items, limit);
  if (pipeline.counts.kept < fewest)
    unmet(
      `expect.items: the run gave ${formatCount(pipeline.counts.kept, "item")}, and must give at least ${formatCount(fewest)}.`,
    );
  for (const [field, share] of pipeline.counts.kept > 0 ? Object.entries(expect.filled ?? {}) : []) {
    const { filled, of } = pipeline.counts.exported.get(field) ?? { filled: 0, of: pipeline.counts.kept };
    if (filled < amountOf(share) * of - 1e-9)
      unmet(
        `expect.filled: ${field} has a value in ${formatShare(filled, of)} of the items, and must have one in ${share}.`,
      );
  }
  return reasons;
}

/** Some of a database's rules can be tried only by writing. */
export function refusedWhilePublishing({ expect }: Plan, { items, stages, pages }: Report): Report["reasons"] {
  const refused = totalOf(items.refused);
  const failed = refused + totalOf(items.failed) + stages.reduce((sum, stage) => sum + stage.errors, 0);
  const all = items.found + pages.spared + totalOf(items.failed);
  if (refused === 0 || failed <= amountOf(expect.failed) * all + 1e-9) return [];
  return [
    {
      message: `expect.failed: a database refused ${formatCount(refused)} of ${formatCount(all, "item")}, and the rest is published. Most often: ${commonest(items.refused)?.cause}.`,
      fix: commonest(items.refused)?.fix,
    },
  ];
}
