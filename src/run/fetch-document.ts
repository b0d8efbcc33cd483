// Pages as documents on this thread, for the commands that look for selectors in them.
import { Problem } from "../base/problem.ts";
import { Document, type Syntax, syntaxOf } from "../document/document.ts";
import { decode } from "../document/encoding.ts";
import type { Crawler } from "../engine/crawler.ts";
import { pageRequestFor } from "../engine/starts.ts";
import type { PageOptions } from "../extract/page-options.ts";
import { loadPlan } from "../plan/load.ts";
import type { PageRequest } from "../state/frontier.ts";
import type { Inspection, Outcome } from "../tasks/task.ts";
import { maskPasswords } from "../values/url.ts";
import { withProbe } from "./probe.ts";

const STARTS_AS_JSON = /^\s*(\{\s*"|\[\s*[{\]])/;

export function documentOfText(url: string, content: string): Document {
  const facts = {
    url,
    page: "page",
    pageNumber: 1,
    depth: 0,
    status: 200,
    fetchedAt: new Date().toISOString(),
    crawl: "",
  };
  return new Document({ content, contentType: "" }, STARTS_AS_JSON.test(content) ? "json" : "html", facts);
}

/** Gives the reason if there is no such document. */
export async function fetchDocument(
  crawler: Crawler,
  request: PageRequest,
  syntax?: Syntax,
): Promise<Document | string> {
  return documentIn((await crawler.pageFetcher.fetchPage({ ...request, keepsReply: true })).outcome, request, syntax);
}

function documentIn(outcome: Outcome, request: PageRequest, syntax?: Syntax): Document | string {
  if (outcome.kind === "failure" && (!outcome.reply || outcome.failureKind !== "lasting")) return outcome.cause;
  if (!outcome.reply) return outcome.kind === "skipped" ? outcome.reason : outcome.kind;
  const { url, status, fetchedAt, contentType, forcedEncoding, content } = outcome.reply;
  const body = { content: Buffer.from(content, "base64"), contentType, forcedEncoding };
  const isJson = STARTS_AS_JSON.test(decode({ ...body, content: body.content.subarray(0, 200) }));
  const { to: page, pageNumber = 1, depth } = request;
  try {
    return new Document(body, syntax ?? (isJson ? "json" : syntaxOf(contentType)), {
      url,
      page,
      pageNumber,
      depth,
      status,
      fetchedAt,
      crawl: "",
    });
  } catch (error) {
    if (error instanceof Problem) return error.message;
    throw error;
  }
}

/** With no crawl file, but as politely. Throws if any cannot be had. */
export function fetchDocuments(
  urls: string[],
  render: PageOptions["render"] = false,
): Promise<{ page: Document; inspection: Inspection | undefined }[]> {
  const plan = loadPlan({
    start: urls.map((url) => url.replaceAll("${", "$$${")),
    // Read as HTML, any reply will do.
    pages: { page: { as: "html", render, fields: { url: "{{ $url }}" } } },
    http: { retries: 1 },
  });
  return withProbe(plan, (crawler) =>
    Promise.all(
      urls.map(async (url) => {
        const request = pageRequestFor({ to: "page", admits: () => true, renders: Boolean(render) }, url);
        const { outcome } = await crawler.pageFetcher.fetchPage({ ...request, isStart: true, keepsReply: true });
        const page = documentIn(outcome, request);
        if (typeof page === "string") throw new Problem(`Cannot fetch ${maskPasswords(url)}: ${page}.`);
        return { page, inspection: outcome.inspection };
      }),
    ),
  );
}
