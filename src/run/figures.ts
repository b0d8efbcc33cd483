// Gathers a run's figures from its parts.
import type { Progress } from "../state/progress.ts";
import type { Plan } from "../plan/plan.ts";
import { isHelper } from "../values/value.ts";
import type { Pipeline } from "./pipeline.ts";
import type { FieldFigures, Report } from "./report.ts";

const TIMELINE_POINTS = 240;

function fieldFigures({ notes }: Progress, pipeline: Pipeline): FieldFigures[] {
  return [...pipeline.counts.found].flatMap(([page, fills]) =>
    [...fills].flatMap(([field, { filled, of }]) => {
      const { count: unreadable = 0, example, fix } = notes.unreadable[`${page}.${field}`] ?? {};
      return isHelper(field) && filled > 0
        ? []
        : {
            page,
            field,
            filled,
            of,
            unreadable,
            example,
            hint: fix ?? (filled === 0 ? notes.hint[`${page}.${field}`]?.example : undefined),
          };
    }),
  );
}

/** A hint is kept from the first page that it applied to, so it is shown only if no later page did better. */
function hintsOf({ site }: Plan, { notes, fruitful }: Progress): Report["hints"] {
  return Object.entries(notes.hint).flatMap(([subject, { example: hint = "" }]) => {
    const type =
      Object.keys(site.pages).find((name) => subject.startsWith(`${name}.`) || subject.startsWith(`${name} `)) ?? "";
    return fruitful.includes(/ (follow|paginate)$/.test(subject) ? subject : `${type} items`)
      ? []
      : [{ subject, hint }];
  });
}

export function gatherFigures(
  plan: Plan,
  progress: Progress,
  pipeline: Pipeline,
): Pick<Report, "pages" | "requests" | "items" | "stages" | "fields" | "hints" | "samples" | "failedItems"> {
  const { read, spared, skipped, failures, notes, retries, redirects, cached, bytes, items: found } = progress;
  const { kept, dropped, held, samples } = pipeline.counts;
  const added = pipeline.figures.reduce((sum, stage) => sum + stage.added, 0);
  return {
    pages: {
      read,
      spared,
      skipped,
      queued: 0,
      failed: failures.pages,
      notes: notes.page,
      linksNotFollowed: notes.link,
    },
    requests: { retries, redirects, cached, reused: progress.reused, bytes },
    items: {
      found,
      failed: notes.item,
      cut: Math.max(0, found + added - dropped - kept),
      kept,
      refused: {},
      held,
      spared: pipeline.counts.spared,
    },
    stages: pipeline.figures,
    fields: fieldFigures(progress, pipeline),
    hints: hintsOf(plan, progress),
    samples,
    failedItems: pipeline.counts.failures,
  };
}

/** Keeps the points evenly spread and their number bounded, however long the run. */
export function extendTimeline(timeline: Report["timeline"], point: Report["timeline"][number]): void {
  const [last = 0] = timeline.at(-1) ?? [];
  if (point[0] - last >= last / TIMELINE_POINTS) timeline.push(point);
  if (timeline.length > TIMELINE_POINTS * 2)
    timeline.splice(0, Infinity, ...timeline.filter((_, index) => index % 2 === 0));
}
