// `init`: fetches a page and prints a crawl file for it.
import { pageRequestFor } from "../../engine/starts.ts";
import { decode, Document, syntaxOf } from "../../document/document.ts";
import { textOf } from "../../document/selectors/match.ts";
import { CAPTCHA, outlineOf, PASSWORD } from "../../extract/outline.ts";
import { listStored } from "../../http/cache.ts";
import { headerOf } from "../../http/messages.ts";
import { loadPlan } from "../../plan/load.ts";
import { withProbe } from "../../run/probe.ts";
import { Problem } from "../../base/problem.ts";
import { parseAddress } from "../address.ts";
import { writeCrawlFile } from "../../infer/crawl-file.ts";
import { guess } from "../../infer/guess.ts";
import { print, say } from "../terminal.ts";

async function fetchDocument(url: URL): Promise<Document> {
  // Read as HTML, any reply will do; the cache then has its bytes.
  const plan = loadPlan({
    start: url.href.replaceAll("${", "$${"),
    pages: { page: { as: "html", fields: { url: "{{ $url }}" } } },
    http: { retries: 1 },
  });
  return withProbe(plan, async (crawler, cacheFolder) => {
    const { outcome, request } = await crawler.fetchPage({
      ...pageRequestFor({ to: "page", admits: () => true }, url.href),
      isStart: true,
    });
    const reply = (await listStored(cacheFolder)).find(
      (stored) => stored.status < 300 && stored.request.url === request.url.replace(/\/\/[^/]*@/, "//"),
    );
    if (outcome.kind !== "page" || !reply) {
      throw new Problem(
        `Cannot fetch ${url.href}: ${outcome.kind === "failure" ? outcome.cause : outcome.kind === "skipped" ? outcome.reason : outcome.kind}.`,
      );
    }
    const body = { content: reply.body, contentType: headerOf(reply, "content-type") ?? "" };
    const syntax = /^\s*(\{\s*"|\[\s*[{\]])/.test(decode(body)) ? "json" : syntaxOf(body.contentType);
    return new Document(body, syntax, {
      url: reply.request.url,
      page: "page",
      pageNumber: 1,
      depth: 0,
      status: reply.status,
      fetchedAt: new Date().toISOString(),
      crawl: "",
    });
  });
}

/** A page with little on it but a login or a captcha. */
function wallOn(page: Document): string | undefined {
  const outline = outlineOf(page, []);
  const isShort = outline.kind === "markup" && textOf(page.root).length < 1500;
  return isShort ? outline.challenges.find((one) => one === PASSWORD || one === CAPTCHA) : undefined;
}

export async function init(address: string): Promise<number> {
  const url = parseAddress(address);
  const page = await fetchDocument(url);
  const found = guess(page);
  const wall = found?.each ? undefined : wallOn(page);
  if (wall)
    throw new Problem(
      `Cannot read ${url.href}: it has little but ${wall}.`,
      wall === PASSWORD ? "A login section in the crawl file can fill in its form." : "Try again later.",
    );
  if (!found)
    throw new Problem(
      `Found nothing to read at ${url.href}.`,
      "If scripts build the page, write its selectors by hand and add render: true.",
    );
  print(writeCrawlFile(url, page, found));
  say(`Found ${found.summary}. Save it, then check it with: runcrawl try FILE`);
  return 0;
}
