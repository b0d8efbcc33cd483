// The tasks that read text: pages, sitemaps, robots.txt and the login.
import { Document, syntaxOf } from "../document/document.ts";
import { decode } from "../document/encoding.ts";
import { loadPdfReader, readPdf } from "../document/pdf.ts";
import { cookiesOf, headersOf } from "../extract/reply-facts.ts";
import type { Site, SitePage } from "../extract/site.ts";
import { MAX_SITEMAP_BYTES, readSitemap } from "../document/sitemap.ts";
import { send } from "../http/cache.ts";
import { type Head, headerOf, isSuccess, type Reply } from "../http/messages.ts";
import { isGzip, unpack } from "../http/unpack.ts";
import type { PageFacts } from "../values/expression.ts";
import { FOLDER, isInFolder } from "../extract/folder.ts";
import { toText } from "../values/value.ts";
import { attempt, resultOfError } from "./attempt.ts";
import { contentTypeOf, NOT_TEXT, notAPage, PageResults } from "./page-result.ts";
import {
  failure,
  type KeptReply,
  type Outcome,
  type PageJob,
  type PageResult,
  type Receipt,
  type Result,
  type Task,
} from "./task.ts";

/** RFC 9309 asks that at least this much be read. */
const ROBOTS_BYTES = 512 * 1024;
const LARGEST_KEPT = 4 * 1024 ** 2;
const NO_BODY = Buffer.alloc(0);

/** Runs the part of a task that a crawl file's patterns could make endless. */
export type Watch = <T>(work: (onRow: () => void) => T | Promise<T>) => Promise<T>;

function withLimitsFor({ request, job }: Task): Task["request"] {
  if (job.kind === "robots") return { ...request, maxSize: 4 * ROBOTS_BYTES, wantsOnlyStart: true };
  return job.kind === "sitemap" ? { ...request, maxSize: Math.max(request.maxSize, MAX_SITEMAP_BYTES) } : request;
}

export function factsOf(crawl: string, url: string, status: number, job?: PageJob): PageFacts {
  const { type = "login", pageNumber = 1, depth = 0, now = new Date().toISOString(), roughDates } = job ?? {};
  return { url, status, page: type, pageNumber, depth, fetchedAt: now, crawl, roughDates };
}

export class PageWorker {
  private readonly site: Site;
  private readonly results: PageResults;
  private readonly loading = new Map<string, Promise<unknown>>();

  constructor(site: Site) {
    this.site = site;
    this.results = new PageResults(site);
  }

  run(task: Task, watch: Watch): Promise<Outcome> {
    const { request, job } = task;
    const type = job.kind === "page" ? this.site.pages.get(job.type) : undefined;
    const anyType = job.kind !== "page" || (type?.syntax ?? type?.options.use) !== undefined;
    const isUnreadable = (contentType: string): boolean =>
      type?.options.auto ? !/^\s*$|html/i.test(contentType) : NOT_TEXT.test(contentType);
    const wanted = (head: Head): boolean => isSuccess(head) && (anyType || !isUnreadable(contentTypeOf(head)));
    const limited = withLimitsFor(task);
    return attempt(
      request.url,
      () =>
        job.kind === "page" && job.reply
          ? Promise.resolve({ ...job.reply, body: Buffer.from(job.reply.body, "base64"), latency: 0 })
          : send(limited, wanted),
      (reply) => {
        if (job.kind === "page" && !wanted(reply)) return notAPage(reply, request.url);
        // What has waited for the reply is old by now, and would keep its body until the next full collection.
        if (job.kind === "page") return this.page(task, job, reply, watch).finally(() => (reply.body = NO_BODY));
        if (job.kind === "login") return watch(() => this.login(task, job.step, job.encoding, reply));
        if (job.kind === "robots")
          return {
            kind: "robots",
            text: decode({ content: reply.body.subarray(0, ROBOTS_BYTES), contentType: "" }, true),
          };
        let content = reply.body;
        for (let layer = 0; layer < 2 && isGzip(content); layer++) content = unpack(content, "gzip", limited.maxSize);
        return { kind: "sitemap", ...readSitemap(decode({ content, contentType: "" })) };
      },
    );
  }

  private replyFactsOf({ headers: sent }: Task["request"], { headers }: Reply): PageResult["replyFacts"] {
    const { reads } = this.site.spec;
    if (!reads.headers && !reads.cookies) return undefined;
    return {
      headers: reads.headers ? headersOf(headers) : undefined,
      cookies: reads.cookies && cookiesOf(sent?.cookie, headers),
    };
  }

  private async login(
    { request }: Task,
    step: "form" | "check",
    forcedEncoding: string | undefined,
    reply: Reply,
  ): Promise<Result> {
    const contentType = contentTypeOf(reply);
    const page = new Document(
      { content: reply.body, contentType, forcedEncoding },
      this.site.login?.wantsJson && step === "check" ? "json" : syntaxOf(contentType),
      { ...factsOf(this.site.spec.name, request.url, reply.status), ...this.replyFactsOf(request, reply) },
    );
    const token = step === "check" ? await this.site.login?.tokenIn(page) : undefined;
    const session = this.site.login?.sessionOf(page) ?? "out";
    const refresh = session === "unsure" && !token ? page.refresh(headerOf(reply, "refresh")) : undefined;
    if (refresh) return { kind: "redirect", location: refresh.url };
    return {
      kind: "login",
      session,
      token,
      clue: session === "in" ? undefined : this.site.login?.clue(page),
      submit: step === "form" && session !== "in" ? this.site.login?.submit(page) : undefined,
    };
  }

  private async page({ request }: Task, job: PageJob, received: Reply, watch: Watch): Promise<Result & Receipt> {
    const type = this.site.pages.get(job.type);
    if (!type) return { kind: "skipped", reason: `the page type ${job.type} is gone` };
    if (job.asked !== undefined && job.carry?.[FOLDER] && !isInFolder(request.url, toText(job.carry[FOLDER])))
      return { kind: "skipped", reason: "redirected out of the start page's folder" };
    // A data file may be packed in itself, as items.csv.gz is.
    const isPacked = type.syntax !== undefined && isGzip(received.body);
    const reply = isPacked ? { ...received, body: unpack(received.body, "gzip", request.maxSize) } : received;
    if (type.syntax && type.syntax !== "html" && reply.body.toString("latin1", 0, 4) === "PK\x03\x04")
      return failure("the reply is a ZIP archive or a workbook", "lasting", "Page code can unpack page.bytes.");
    const isPdf = type.options.as === "pdf";
    if (isPdf) await loadPdfReader();
    if (job.hasCode) await this.loadCode(type, watch);
    const body = {
      content: reply.body as Buffer | string,
      contentType: contentTypeOf(reply),
      forcedEncoding: job.encoding,
    };
    const { built } = job;
    if (built)
      Object.assign(body, {
        content: built.content,
        contentType: `${built.isJson ? "application/json" : "text/html"}; charset=utf-8`,
      });
    const replyFacts = this.replyFactsOf(request, reply);
    const facts = Object.assign(factsOf(this.site.spec.name, request.url, reply.status, job), replyFacts);
    const own = { url: request.url, method: request.method, body: request.body, headers: job.headers };
    const keep = (): KeptReply | undefined => {
      if ((built?.content ?? reply.body).length > LARGEST_KEPT && !job.keepsReply) return undefined;
      const contentType = built ? body.contentType : contentTypeOf(reply);
      const content = Buffer.from(built?.content ?? reply.body).toString("base64");
      return {
        url: own.url,
        method: own.method,
        body: own.body,
        status: reply.status,
        contentType,
        forcedEncoding: built ? undefined : job.encoding,
        headers: replyFacts || job.hasCode ? reply.headers : undefined,
        content,
        fetchedAt: facts.fetchedAt,
      };
    };
    return watch(async (onRow): Promise<Result & Receipt> => {
      const pdf = isPdf ? await readPdf(reply.body, request.maxSize, onRow) : undefined;
      if (pdf) Object.assign(body, { content: pdf.html, contentType: "text/html" });
      const { asked, carry, startedAt } = job;
      const headers = (): Record<string, string> => headersOf(reply.headers);
      const found = await type.extract({
        body,
        bytes: reply.body,
        headers,
        facts,
        request: own,
        asked,
        carry,
        startedAt,
        onRow,
      });
      if (pdf?.scannedPages.length)
        found.notes.push({
          kind: "page",
          subject: "some pages of the PDF are scanned, and gave no text",
          example: request.url,
        });
      const result: Result & Receipt = this.results.resultOf(type, job, found, reply, body.content);
      if (result.kind === "page") result.replyFacts = replyFacts;
      found.document.tree?.release();
      if (
        job.keepsReply ||
        result.kind === "failure" ||
        (result.kind === "page" &&
          (result.isEmpty || result.notes.some(({ kind }) => kind === "hint" || kind === "item")))
      )
        result.reply = keep();
      if (result.kind !== "page" || !built) return result;
      return { ...result, notes: [...result.notes, ...built.notes], isPartial: built.isPartial };
    }).catch((error: unknown) => ({ ...resultOfError(error), reply: keep() }));
  }

  private async loadCode(type: SitePage, watch: Watch): Promise<void> {
    await this.loading.getOrInsertComputed(type.name, () => watch(type.loadCode));
  }
}
