// `try`: one page, as its page type reads it.
import { writeFileSync } from "node:fs";
import type { Crawler } from "../../engine/crawler.ts";
import type { Fetched } from "../../engine/fetcher.ts";
import type { PageRequest } from "../../state/frontier.ts";
import { pageRequestFor, sitemapRequestFor, seedsOf, type Start } from "../../engine/starts.ts";
import { mapSite } from "../../extract/page-graph.ts";
import { loadPlan } from "../../plan/load.ts";
import type { Plan } from "../../plan/plan.ts";
import type { Variables } from "../../plan/variables.ts";
import { withProbe } from "../../run/probe.ts";
import { suggest } from "../../base/nearest.ts";
import { messageOf, Problem, UsageProblem } from "../../base/problem.ts";
import { isEmpty, type Item } from "../../values/value.ts";
import { parseAddress } from "../address.ts";
import { describePage, type Tried } from "../page-view.ts";
import { print } from "../terminal.ts";
import { tryLast } from "./try-last.ts";

async function visit(crawler: Crawler, request: PageRequest): Promise<Tried> {
  const fetched = await crawler.pageFetcher.fetchPage(request);
  return { type: request.to, ...fetched, isLast: await crawler.chainJudge.isLast(request, fetched) };
}

async function firstRequest(crawler: Crawler, start: Start): Promise<PageRequest> {
  const first = await seedsOf(start, new Date().toISOString()).next();
  if (first.done) throw new UsageProblem("The crawl file names no URL to try.", "Give one after the file's name.");
  crawler.scope.name(first.value.url);
  let url: string | undefined = first.value.url.href;
  for (let depth = 0; start.sitemap !== undefined; depth++) {
    const { outcome }: Fetched = await crawler.pageFetcher.fetchPage({ ...sitemapRequestFor(0, url), isStart: true });
    const page = outcome.kind === "sitemap" ? outcome.pages.find(start.admits) : undefined;
    url = page ?? (outcome.kind === "sitemap" && depth < 5 ? outcome.sitemaps[0] : undefined);
    if (url === undefined)
      throw new Problem(`The sitemap gave no page${outcome.kind === "failure" ? `: ${outcome.cause}` : ""}.`);
    if (page) break;
  }
  return { ...pageRequestFor(first.value.start, url), isStart: true };
}

/** Goes from the start to the first page of a type. If the way breaks off, it gives the page where it did. */
async function reach(crawler: Crawler, plan: Plan, type: string | undefined): Promise<Tried> {
  const shapes = mapSite(plan.site);
  const leadsThere = (from: string): boolean =>
    type === undefined || from === type || shapes.get(from)?.leadsTo.has(type) === true;
  const start = plan.starts.find(({ to }) => to === type) ?? plan.starts.find(({ to }) => leadsThere(to));
  if (!start) throw new UsageProblem(`Nothing leads to the page type "${type}".`, "Give a URL after the file's name.");
  let tried = await visit(crawler, await firstRequest(crawler, start));
  for (const passed = new Set<string>(); type !== undefined && tried.type !== type;) {
    passed.add(tried.type);
    const link =
      tried.outcome.kind === "page"
        ? tried.outcome.links.find(({ to }) => leadsThere(to) && !passed.has(to))
        : undefined;
    if (!link) break;
    tried = await visit(crawler, { ...link, depth: passed.size, referer: tried.request.url });
  }
  return tried;
}

/** The share of a page type's fields and links that found something. */
function fit({ outcome }: Tried): number {
  if (outcome.kind !== "page" || outcome.blank) return -1;
  const [item = {}] = JSON.parse(outcome.items) as Item[];
  const found =
    Object.values(item).filter((value) => !isEmpty(value) && value !== false).length + Math.sign(outcome.links.length);
  return found / (found + 1 + outcome.notes.filter(({ kind }) => kind === "hint").length);
}

async function atAddress(crawler: Crawler, plan: Plan, url: URL, type: string | undefined): Promise<Tried> {
  // The user has named this host, but it does not become one of those that get the crawl's credentials.
  crawler.scope.named.add(url.hostname);
  const all: Tried[] = [];
  for (const to of type === undefined ? Object.keys(plan.site.pages) : [type]) {
    all.push(
      await visit(crawler, {
        ...pageRequestFor({ to, admits: () => true, renders: Boolean(plan.site.pages[to]?.render) }, url.href),
        isStart: true,
      }),
    );
    if (all[0]?.outcome.status !== 200) break;
  }
  return all.reduce((best, tried) => (fit(tried) > fit(best) ? tried : best));
}

function saveScreenshot(file: string, { type, outcome }: Tried): void {
  const { screenshot } = outcome.inspection ?? {};
  if (screenshot === undefined)
    throw new Problem(
      `There is no screenshot, since the browser did not show this ${type}.`,
      "Only a page type with render is loaded in one.",
    );
  try {
    writeFileSync(file, screenshot, "base64");
  } catch (error) {
    throw new Problem(`Cannot write ${file}: ${messageOf(error)}`);
  }
  print(`\nThe screenshot is in ${file}.`);
}

export async function tryPage(
  file: string,
  address: string | undefined,
  flags: { page?: string; var?: Variables; last?: boolean; state?: string; screenshot?: string },
): Promise<number> {
  const plan = loadPlan(file, { variables: flags.var });
  const types = Object.keys(plan.site.pages);
  if (flags.page !== undefined && !types.includes(flags.page))
    throw new UsageProblem(`There is no page type "${flags.page}".`, suggest(flags.page, types, "page types"));
  const url = address === undefined ? undefined : parseAddress(address);
  const tried = flags.last
    ? await tryLast(plan, url, flags)
    : await withProbe(plan, (crawler) =>
        url ? atAddress(crawler, plan, url, flags.page) : reach(crawler, plan, flags.page),
      );
  print(plan.redact(describePage(tried, plan)));
  const { inspection } = tried.outcome;
  if (inspection && tried.outcome.kind === "page") {
    const { adviseOnPageType } = await import("../../infer/without-browser.ts");
    const items = JSON.parse(tried.outcome.items) as Item[];
    const advice = adviseOnPageType(
      tried.type,
      plan.site.pages[tried.type] ?? {},
      items,
      tried.request.url,
      inspection,
    );
    if (advice) print(plan.redact(`\n${advice}`));
  }
  if (flags.screenshot !== undefined) saveScreenshot(flags.screenshot, tried);
  const fellShort = flags.page !== undefined && tried.type !== flags.page;
  if (fellShort) print(`\nThis page has no link that leads to ${flags.page}.`);
  return tried.outcome.kind !== "page" || fellShort || tried.outcome.count + tried.outcome.links.length === 0 ? 1 : 0;
}
