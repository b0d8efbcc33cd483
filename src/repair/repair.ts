// `repair`: holds a crawl file's selectors to what they gave before.
import { CrawlFileStack } from "../plan/crawl-file-stack.ts";
import type { Plan } from "../plan/plan.ts";
import { expand, type Variables } from "../plan/variables.ts";
import { formatCount } from "../values/units.ts";
import { changedPaths, type Edit, editsFor } from "./edits.ts";
import { mendPageType } from "./mend-page-type.ts";
import { revisit } from "./revisit.ts";
import { unsure, type Verdict } from "./verdict.ts";

export interface Repair {
  origin: string;
  fetched: number;
  verdicts: (Verdict & { edits?: Edit[] })[];
}

function withEdits(verdicts: Verdict[], { files }: CrawlFileStack): Repair["verdicts"] {
  const mended = verdicts.filter(({ kind }) => kind === "mended").map(({ path }) => `${path.join(".")}.`);
  return verdicts.map((verdict) => {
    if (verdict.kind !== "mended") return verdict;
    const { path, source } = verdict;
    const edits = editsFor(files, path, source);
    const shared =
      edits?.[0] &&
      changedPaths(edits[0].file, edits).find((changed) => !mended.some((own) => changed.startsWith(own)));
    if (edits && shared === undefined) return { ...verdict, edits };
    const why =
      shared === undefined ? "it is not written out there" : `an anchor shares it with ${shared.slice(0, -1)}`;
    return { path, ...unsure(`${JSON.stringify(source)} would mend it, but ${why}`) };
  });
}

export async function repair(
  plan: Plan,
  file: string,
  settings: { state?: string | undefined; variables?: Variables | undefined; signal: AbortSignal },
): Promise<Repair> {
  const { origin, pages } = await revisit(plan, file, settings.state, settings.signal);
  const verdicts = Object.entries(plan.site.pages).flatMap(([type, options]): Verdict[] => {
    const own = pages.filter(({ sample }) => sample.request.to === type);
    const [revisited, [lost]] = [own.filter((one) => "page" in one), own.filter((one) => "cause" in one)];
    if (revisited.length > 0 || !lost) return mendPageType(type, options, revisited, plan.site);
    return [
      {
        path: ["pages", type],
        ...unsure(
          `none of its ${formatCount(own.length, "page")} can be had: ${lost.cause}, as at ${lost.sample.request.url}`,
        ),
      },
    ];
  });
  const stack = new CrawlFileStack(file, (text) => expand(text, { ...process.env, ...settings.variables }));
  return { origin, fetched: pages.filter((one) => "page" in one).length, verdicts: withEdits(verdicts, stack) };
}
