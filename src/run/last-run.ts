// Measures a run against the last good one.
import type { Plan } from "../plan/plan.ts";
import type { Database } from "../state/database.ts";
import { goodSamples } from "../state/samples.ts";
import type { Progress } from "../state/progress.ts";
import type { Measure } from "../state/run-state.ts";
import { amountOf, formatCount, formatShare } from "../values/units.ts";
import { isHelper } from "../values/value.ts";
import type { ItemCounts } from "./item-counts.ts";
import type { Report } from "./report.ts";

/** A smaller run says too little, as a measure and for a field's share. */
const [FEWEST_ITEMS, FEWEST_FOR_FIELDS] = [10, 5];
const USUALLY_FILLED = 0.9;
const ACCEPT = "If the site really has changed, publish this run with runcrawl replay FILE --accept.";

function fillsOf(
  { comparesRuns }: Plan,
  { found, exported }: ItemCounts,
): [name: string, filled: number, of: number][] {
  // What a page gave is told by its type, and what a stage made by its name alone.
  const ownNames = new Set([...found.values()].flatMap((fills) => [...fills.keys()]));
  return [
    ...[...found].flatMap(([type, fills]) => [...fills].map(([name, fill]) => [`${type}.${name}`, fill] as const)),
    // What has changed is no sample of the whole.
    ...[...(comparesRuns ? [] : exported)].filter(([name]) => !ownNames.has(name) && !isHelper(name)),
  ].map(([name, { filled, of }]) => [name, filled, of]);
}

export function measureOf(plan: Plan, progress: Progress, counts: ItemCounts, last: Measure | undefined): Measure {
  // A night with little that is new keeps the shares of the nights before.
  const filled = { ...(plan.isIncremental && last?.filled) };
  for (const [name, count, of] of fillsOf(plan, counts)) if (of >= FEWEST_ITEMS) filled[name] = count / of;
  return {
    limits: JSON.stringify(plan.limits),
    found: Math.min(progress.items, plan.limits.items ?? Infinity) + progress.sparedItems - counts.rejected,
    isWhole: progress.limit !== "time",
    filled,
  };
}

export function shortfalls(
  plan: Plan,
  progress: Progress,
  counts: ItemCounts,
  last: Measure | undefined,
): Report["reasons"] {
  const share = amountOf(plan.expect.ofLastRun);
  if (!last || share === 0) return [];
  const { found, limits } = measureOf(plan, progress, counts, last);
  const compared = `found ${formatCount(found, "item")}, and the last good run ${formatCount(last.found)}`;
  if (
    progress.limit === "time" &&
    last.isWhole &&
    found < last.found &&
    plan.pipeline.some(({ destination }) => destination?.replaces)
  )
    return [
      {
        message: `limits.time cut the run short: it ${compared}.`,
        fix: "Give it more time, or publish it with runcrawl replay FILE --accept.",
      },
    ];
  if (last.found < FEWEST_ITEMS || limits !== last.limits) return [];
  const messages = fillsOf(plan, counts).flatMap(([name, filled, of]) =>
    of >= FEWEST_FOR_FIELDS && (last.filled[name] ?? 0) >= USUALLY_FILLED && filled < share * of
      ? `expect.ofLastRun: ${name} has a value in ${formatShare(filled, of)} of the items, and had one in ${formatShare(last.filled[name] ?? 0, 1)} in the last good run.`
      : [],
  );
  if (found < share * last.found && !plan.stopsAtKnownRows)
    messages.unshift(`expect.ofLastRun: the run ${compared}. It must find at least ${plan.expect.ofLastRun} of that.`);
  return messages.map((message, index) => ({ message, fix: index === messages.length - 1 ? ACCEPT : undefined }));
}

/** For a run that has failed: selectors that find nothing, on a page type that once worked. */
export function lostSelectors({ file }: Plan, database: Database, { fields, hints }: Report): Report["reasons"] {
  const worked = new Set(goodSamples(database).map(({ request }) => request.to));
  const subjects = [
    ...fields.flatMap(({ page, field, hint }) => (hint ? `${page}.${field}` : [])),
    ...hints.map(({ subject }) => subject),
  ];
  const lost = subjects.filter((subject) =>
    [...worked].some((type) => subject.startsWith(`${type}.`) || subject.startsWith(`${type} `)),
  );
  if (file === undefined || lost.length === 0) return [];
  return [
    {
      message: `Found nothing: ${lost.slice(0, 5).join(", ")}.`,
      fix: "If the site has been redesigned, runcrawl repair FILE looks for new selectors.",
    },
  ];
}
