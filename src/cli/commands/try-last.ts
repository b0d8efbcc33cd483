// `try --last`: a page that went wrong in the last run, as it was then, read by today's crawl file.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { UsageProblem } from "../../base/problem.ts";
import { isCapturing } from "../../extract/page-graph.ts";
import { store } from "../../http/cache.ts";
import type { Plan } from "../../plan/plan.ts";
import { withProbe } from "../../run/probe.ts";
import { noRunIn, stateFolderOf } from "../../run/state-folder.ts";
import { Database } from "../../state/database.ts";
import { FailedPages } from "../../state/failures.ts";
import { type KeptPage, KeptReplies } from "../../state/kept-replies.ts";
import type { Tried } from "../page-view.ts";
import { oneLine, paint, print } from "../terminal.ts";

function keptPages(plan: Plan, state: string | undefined): KeptPage[] {
  const folder = stateFolderOf(plan, state);
  if (!existsSync(join(folder, "state.sqlite"))) throw noRunIn(folder, plan);
  const database = new Database(folder);
  try {
    const [pages, [failure]] = [new KeptReplies(database).all(), new FailedPages(database).first(1)];
    if (pages.length > 0) return pages;
    throw new UsageProblem(
      failure
        ? plan.redact(`The pages that failed in the last run gave no reply to keep: ${failure.url}, ${failure.cause}.`)
        : "No page failed in the last run.",
      "Leave out --last to fetch a page now.",
    );
  } finally {
    database.close();
  }
}

export function tryLast(plan: Plan, url: URL | undefined, flags: { page?: string; state?: string }): Promise<Tried> {
  const pages = keptPages(plan, flags.state);
  const page = pages.find(({ request, reply }) =>
    url ? [request.url, reply.url].includes(url.href) : (flags.page ?? request.to) === request.to,
  );
  const others = pages
    .filter((other) => other !== page && (other.cause || !page?.cause))
    .map(({ request }) => oneLine(request.url));
  if (!page) throw new UsageProblem("The last run kept no such page.", plan.redact(`It kept: ${others.join(", ")}`));
  const { reply, cause = "it lacked something" } = page;
  const { url: address, method, body, status, contentType, fetchedAt } = reply;
  const request = {
    ...page.request,
    url: address,
    method,
    body,
    to: flags.page ?? page.request.to,
    isStart: true as const,
  };
  print(
    paint(
      "dim",
      plan.redact(
        `As it was at ${fetchedAt}: ${oneLine(cause)}${others.length > 0 ? `\nAlso kept: ${others.join(", ")}` : ""}`,
      ),
    ),
  );
  // What was kept has been rendered already.
  const types = Object.entries(plan.site.pages).map(
    ([name, options]) => [name, { ...options, render: false, as: isCapturing(options) ? "json" : options.as }] as const,
  );
  const offline = { ...plan, site: { ...plan.site, pages: Object.fromEntries(types) } };
  return withProbe(
    offline,
    async (crawler, folder) => {
      const [storedAt, robots] = [Date.now(), { url: new URL("/robots.txt", address).href }];
      await store(folder, { request: robots, status: 404, headers: {}, storedAt, body: Buffer.alloc(0) });
      await store(folder, {
        request,
        status,
        headers: { ...reply.headers, "content-type": contentType },
        storedAt,
        body: Buffer.from(reply.content, "base64"),
      });
      return { type: request.to, ...(await crawler.pageFetcher.fetchPage(request)), isLast: false };
    },
    fetchedAt,
  );
}
