// runcrawl as a library. Importing it prints nothing and installs no signal handler.
import { once } from "../base/lazy.ts";
import { loadPlan } from "../plan/load.ts";
import type { Plan } from "../plan/plan.ts";
import type { Report } from "../run/report.ts";
import { BatchRunner } from "../run/batch-runner.ts";
import { type Item, toList } from "../values/value.ts";

export { CrawlFileError, type Diagnostic } from "../plan/diagnostic.ts";
export { type Report, RunFailed } from "../run/report.ts";
export type { ModuleContext, ModuleStage, StageModule } from "../stages/use-module.ts";
export type { LinkOptions, Page, PageLink, PageModule, PageReader } from "../extract/page-module.ts";
export type { Item, Value } from "../values/value.ts";

/** A checked crawl file, which can be run any number of times. */
export interface LoadedCrawl {
  readonly name: string;
}

export interface LoadOptions {
  /** Values for `${NAME}`, looked at before the environment. */
  variables?: Record<string, string>;
}

export interface CrawlOptions {
  /** Stops the run, resumably. The loop then throws the signal's reason. */
  signal?: AbortSignal;
  /** The state's folder. Default: `.runcrawl/NAME`, or a temporary one for an object with no `name` that remembers nothing. */
  state?: string;
  /** A trial of this many items: files stay partial and nothing is remembered. */
  limit?: number;
  /** Starts over, even if the last run was cut off. */
  fresh?: boolean;
  /** Resumes although `start` or `pages` has changed. */
  resume?: boolean;
  /** Publishes although `expect.ofLastRun` is unmet, and makes this run the new measure. */
  accept?: boolean;
  threads?: number;
  /** `true` keeps replies and uses them for a day; `"offline"` uses only those. */
  cache?: boolean | "offline";
  /** Shares the work with each `runcrawl worker` on this Redis server. */
  redis?: string;
  /** Gets what the command would print while it runs. */
  log?: (message: string) => void;
}

export interface Crawl<T = Item> extends AsyncIterable<T> {
  /** The run's figures so far, or its last. Absent until the run has begun. */
  readonly stats: Report | undefined;
}

const plans = new WeakMap<LoadedCrawl, Plan & { isAnonymous: boolean }>();

/** Checks a crawl file, or the same as an object. Rejects with a CrawlFileError that lists every mistake. */
export function load(source: string | object, { variables }: LoadOptions = {}): Promise<LoadedCrawl> {
  return new Promise((resolve) => {
    const plan = loadPlan(source, { variables });
    const loaded = Object.freeze({ name: plan.name });
    plans.set(loaded, {
      ...plan,
      isAnonymous: typeof source !== "string" && !("name" in source) && !plan.isIncremental,
    });
    resolve(loaded);
  });
}

export interface Example {
  url: string;
  /** The page's HTML or JSON. With none, it is fetched. */
  content?: string;
  /** The values that are wanted of it. Two examples with one `url` are two of its rows. */
  fields: Item;
}

/** Finds the selectors that give these examples. `page` is a page type for a crawl; `doubts` name the values that it misses. */
export async function learn(
  examples: Example[],
): Promise<{ page: { each?: string; fields: Record<string, Item> }; doubts: string[] }> {
  const [{ learnPageType }, { documentOfText, fetchDocuments }] = await Promise.all([
    import("../learn/from-examples.ts"),
    import("../run/fetch-document.ts"),
  ]);
  const pages = new Map(
    examples.flatMap(({ url, content }) =>
      content === undefined ? [] : [[url, documentOfText(url, content)] as const],
    ),
  );
  const urls = [...new Set(examples.map(({ url }) => url))].filter((url) => !pages.has(url));
  for (const [index, { page }] of (urls.length > 0 ? await fetchDocuments(urls) : []).entries())
    pages.set(urls[index] ?? "", page);
  const { each, fields, doubts } = learnPageType(
    examples.flatMap(({ url, fields: own }) => toList(pages.get(url)).map((page) => ({ page, fields: own }))),
  );
  return { page: JSON.parse(JSON.stringify({ each, fields })) as { fields: Record<string, Item> }, doubts };
}

/** The items that leave the pipeline. The loop throws unless the run ends well; `break` stops the crawl and frees everything. */
export function crawl<T = Item>(loaded: LoadedCrawl, options: CrawlOptions = {}): Crawl<T> {
  const plan = plans.get(loaded);
  if (!plan) throw new TypeError("crawl takes what load gave: crawl(await load(path)).");
  const { cache, state, log } = options;
  const runner = new BatchRunner(plan, {
    ...options,
    isThrowaway: plan.isAnonymous && state === undefined,
    cache: cache ? { mode: cache === "offline" ? cache : "use" } : undefined,
    stdout: process.stdout,
    yieldsItems: true,
    tell: (_, message) => log?.(message),
  });
  // Nothing is touched, and nothing thrown, before the loop begins.
  const items = once(() => runner.items() as AsyncGenerator<T>);
  return {
    [Symbol.asyncIterator]: items,
    get stats() {
      return runner.report;
    },
  };
}
