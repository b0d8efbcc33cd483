// From data that fits the schema to a plan, reporting whatever makes no sense.
import { columnsOfLoop } from "../extract/loops.ts";
import { planCode } from "./plan-code.ts";
import { checkLoopNames, loopEntriesOf, readLoopFiles } from "./plan-loops.ts";
import { planStarts } from "./plan-starts.ts";
import { withAutoFields } from "../extract/auto.ts";
import { checkTimezone } from "../extract/fields.ts";
import { readsNew } from "../extract/until.ts";
import { paginateOf, type SiteSpec } from "../extract/page-graph.ts";
import { compileSite, type Site } from "../extract/site.ts";
import { digest } from "../base/hash.ts";
import { checkField } from "../values/names.ts";
import { withDefaults } from "../schema/options.ts";
import { type Path, Place } from "../schema/place.ts";
import { withDeclaredOrder } from "../values/declared-order.ts";
import { type Columns, isTable, mergeColumns } from "../values/value.ts";
import { checkLogin, planDomains, planHttp } from "./plan-crawl.ts";
import { planWebhooks } from "./plan-notify.ts";
import { planPipeline, traitsOf } from "./plan-pipeline.ts";
import type { Plan } from "./plan.ts";
import { type CrawlFile, crawlSchema, expectSchema } from "./schema.ts";
import type { CrawlFileStack } from "./crawl-file-stack.ts";

function locationsIn(value: unknown, path: Path, stack: CrawlFileStack): [string, string][] {
  const inner = typeof value === "object" && value !== null && path.at(-1) !== "map" ? Object.entries(value) : [];
  return [
    [path.join("/"), stack.locate(path)],
    ...inner.flatMap(([key, member]) =>
      locationsIn(member, [...path, Array.isArray(value) ? Number(key) : key], stack),
    ),
  ];
}

function checkReach({ pages, spec }: Site, root: Place, stack: CrawlFileStack): void {
  const reached = new Set(
    Object.keys(spec.entries).flatMap((type) => [type, ...(pages.get(type)?.shape.leadsTo ?? [])]),
  );
  for (const type of pages.keys()) {
    // A shared file may hold page types that only some of its crawls use.
    if (reached.has(type) || !stack.isInCrawlFile(["pages", type])) continue;
    root
      .at("pages", type)
      .reportKey(`Nothing leads to the page type "${type}".`, `Add to: ${type} to a follow or start entry.`);
  }
  if (![...reached].some((type) => pages.get(type)?.shape.givesItems) && stack.diagnostics.length === 0)
    root.at("pages").reportKey("No page type has fields, so the crawl can give no item.");
}

/** `cut` are the places that did not fit the schema, and are gone from `data`. */
export function compilePlan(
  data: CrawlFile,
  name: string,
  stack: CrawlFileStack,
  cut: Path[],
): Omit<Plan, "redact" | "keepSecret" | "secrets" | "variables" | "file" | "subject"> {
  const root = new Place(stack);
  const pages = Object.fromEntries(
    Object.entries(data.pages ?? {}).map(([type, page]) => [type, withAutoFields(page, root.at("pages", type))]),
  );
  const { login, locale, timezone, limits = {}, order } = withDefaults(crawlSchema, data, "order");
  const resolve = (place: Place, path: string): string => stack.resolve(place.path, path);
  const { functions, words, ...code } = planCode(data, root, resolve);
  stack.functions = functions;
  const loops = loopEntriesOf(data, root);
  const rows = readLoopFiles(loops, data, resolve);
  const starts = planStarts(data.start, root.at("start"), {
    types: Object.keys(pages),
    renders: (type: string): boolean => Boolean(pages[type]?.render),
    crawl: name,
    timezone,
    fileRows: rows,
    resolve,
  });
  const entries: SiteSpec["entries"] = {};
  for (const { to, carry = {}, for: loop } of starts) {
    const carried: Columns = new Map(Object.keys(carry).map((field) => [field, "any"]));
    entries[to] = [...[columnsOfLoop(loop), carried].reduce(mergeColumns, new Map(entries[to]))];
  }
  checkLogin(data, root);
  checkTimezone(timezone, root.at("timezone"));
  const locations = Object.fromEntries([
    ...locationsIn(pages, ["pages"], stack),
    ...locationsIn(login, ["login"], stack),
  ]);
  const fileRows = Object.fromEntries(Object.entries(rows).filter(([path]) => path.startsWith("pages/")));
  const site = compileSite({ name, pages, login, locale, timezone, entries, locations, fileRows, ...code }, root);
  checkLoopNames(loops, new Map(Array.from(site.pages, ([type, { shape }]) => [type, shape])));

  // What was cut out may have held a link or a field, unless it lay inside one field.
  const isWhole = !cut.some(
    (path) => (path[0] === "pages" || path[0] === "start") && !(path[2] === "fields" && path.length > 3),
  );
  const hasBadLink = stack.diagnostics.some(({ message }) => message.startsWith("There is no page type"));
  if (isWhole && !hasBadLink && starts.length > 0 && data.pages) checkReach(site, root, stack);
  const stages = withDeclaredOrder(data.pipeline ?? [], ["pipeline"], (path) => stack.locate(path));
  const [queue, secondQueue] = root
    .at("start")
    .members(data.start)
    .filter((_, index) => starts[index]?.redis !== undefined);
  secondQueue?.[1].report("A crawl can take start URLs from only one Redis key.");
  for (const limit of queue ? (["pages", "items", "time"] as const) : []) {
    if (limits[limit] !== undefined)
      root
        .at("limits", limit)
        .reportKey(`limits.${limit} would end a run that has taken URLs from Redis and not fetched them.`);
  }
  const isIncremental =
    queue !== undefined ||
    Object.values(pages).some((page) => page.once) ||
    stages.some((entry) => traitsOf(entry).isIncremental);
  const comparesRuns = stages.some((entry) => traitsOf(entry).comparesRuns);
  for (const [type, page] of Object.entries(pages))
    if (page.as === "pdf" && page.render) root.at("pages", type, "render").reportKey("A PDF cannot be rendered.");
  for (const [type, page] of Object.entries(pages))
    if (page.reuse && (page.render || page.once))
      root
        .at("pages", type, "reuse")
        .reportKey(
          page.once
            ? "reuse has no meaning beside once, which never reads a page again."
            : "reuse cannot tell whether a rendered page has changed.",
        );
  const mayHaveCarried = (!isWhole || hasBadLink) && JSON.stringify(stack.data).search(/"(carry|for)"/) >= 0;
  const knowsFields =
    data.pages !== undefined &&
    !mayHaveCarried &&
    Object.values(pages).every(({ use }) => use === undefined) &&
    !cut.some(
      (path) =>
        path[0] === "pages" &&
        path.length <= 3 &&
        !/^(follow|paginate|once|reuse|as|render|blocked)$/.test(String(path[2])),
    );
  const { pipeline, names, prints } = planPipeline(stages, root.at("pipeline"), {
    site,
    isIncremental,
    knowsFields,
    resolve,
  });
  for (const field of Object.keys(data.expect?.filled ?? {}))
    checkField(field, names, root.at("expect", "filled", field));
  return {
    name,
    identity: {
      hasName: data.name !== undefined,
      start: digest(JSON.stringify(isTable(stack.data) ? (stack.data.start ?? null) : null)),
    },
    starts,
    functions,
    words,
    pipeline,
    prints,
    hasImages: pipeline.some((stage) => stage.traits.decodesImages),
    isIncremental,
    comparesRuns,
    tracksLinks: comparesRuns || pipeline.some(({ destination }) => destination?.keepsMissed),
    webhooks: planWebhooks(data.notify, root.at("notify")),
    order,
    limits,
    site: site.spec,
    http: planHttp(data.http, root.at("http")),
    domains: planDomains(data.domains, root.at("domains")),
    expect: withDefaults(
      expectSchema,
      {
        items: isIncremental || comparesRuns ? 0 : 1,
        ...(queue && { failed: "100%", ofLastRun: "0%" }),
        ...data.expect,
      },
      "failed",
      "ofLastRun",
    ),
    mustFindItems: (isIncremental || comparesRuns) && !queue && data.expect?.items === undefined,
    stopsAtKnownRows: Object.values(pages).some((page) => readsNew(paginateOf(page)?.until)),
    resume: data.resume,
    fingerprint: digest(JSON.stringify([data.start, pages, ...Object.values(rows)])),
  };
}
