// Answers the requests that pages make in the browser, by the path that every request takes.
import { isWebUrl, requestKey, type WebRequest, withoutBodyHeaders, withoutCacheBusters } from "../values/url.ts";
import type { Answer, BrowserRequest, Line, Outcome } from "../tasks/task.ts";
import type { Scope } from "./scope.ts";
import type { FetchRequest } from "./task-builder.ts";

/** Of scripts and style sheets, in Base64. Past it, the one that was used longest ago is forgotten. */
const MOST_KEPT = 64 * 1024 ** 2;

/** One URL, with its turn and its retries. The browser follows a redirect by itself. */
type Visit = (wanted: FetchRequest, url: URL) => Promise<Outcome>;

export function dataKeyOf(request: WebRequest): string {
  return requestKey("", { ...request, url: withoutCacheBusters(request.url) });
}

export class BrowserRequests {
  private readonly scope: Scope;
  private readonly visit: Visit;
  private readonly assets = new Map<string, { answer: Promise<Answer>; size: number }>();
  private size = 0;

  constructor(scope: Scope, visit: Visit) {
    this.scope = scope;
    this.visit = visit;
  }

  /** Runs `render`, and answers its page for as long as that takes. */
  async serve(
    page: WebRequest,
    needsFresh: boolean | undefined,
    render: (line: Line) => Promise<Outcome>,
  ): Promise<Outcome> {
    const done = new AbortController();
    let fail: (error: unknown) => void;
    const failed = new Promise<never>((_, reject) => (fail = reject));
    const dataKeys = new Set<string>();
    const ask = async (asked: BrowserRequest): Promise<Answer> => {
      try {
        const answer = await this.answer(asked, page, { needsFresh, signal: done.signal });
        if (asked.kind === "data" && answer.isOwn) dataKeys.add(dataKeyOf(asked.request));
        return answer;
      } catch (error) {
        fail(error);
        return { cause: "the run was stopped", isOwn: true };
      }
    };
    try {
      return Object.assign(await Promise.race([render({ ask }), failed]), { dataKeys: [...dataKeys] });
    } finally {
      done.abort();
    }
  }

  private async answer(
    { kind, request }: BrowserRequest,
    page: WebRequest,
    how: Pick<FetchRequest, "needsFresh" | "signal">,
  ): Promise<Answer> {
    const url = URL.parse(request.url);
    if (!isWebUrl(url)) return { cause: "not http or https", isOwn: false };
    const isOwn = this.scope.contains(url.hostname);
    if (kind === "document" && !isOwn) return { cause: "it leads outside the crawl's domains", isOwn };
    const {
      accept: _,
      cookie: __,
      ...inherited
    } = (this.scope.trusts(url.hostname) && withoutBodyHeaders(page.headers)) || {};
    const wanted = {
      request: { ...request, headers: { ...inherited, ...request.headers } },
      job: { kind: "resource" },
    } as const;
    const fetch = async (options?: typeof how): Promise<Answer> => {
      const outcome = await this.visit({ ...wanted, ...options }, url);
      if (outcome.kind === "skipped") return { cause: outcome.reason, isOwn, isRefused: true };
      const cause = outcome.kind === "failure" ? outcome.cause : undefined;
      return { reply: outcome.raw, latency: outcome.latency, cause, isOwn, isRefused: cause === "not in the cache" };
    };
    return kind === "script" || kind === "style" ? this.asset(url.href, fetch) : fetch(how);
  }

  private async asset(url: string, fetch: () => Promise<Answer>): Promise<Answer> {
    const known = this.assets.get(url);
    const asset = known ?? { answer: fetch(), size: 0 };
    this.assets.delete(url);
    this.assets.set(url, asset);
    const answer = await asset.answer;
    const { reply } = answer;
    // Its cookies were for the page that asked first.
    if (known)
      return { ...answer, reply: reply && { ...reply, headers: { ...reply.headers, "set-cookie": undefined } } };
    if (!reply || reply.status >= 500 || reply.status === 429) this.assets.delete(url);
    else if (this.assets.has(url)) this.size += asset.size = reply.body.length + 2048;
    for (const [oldest, { size }] of this.assets) {
      if (this.size <= MOST_KEPT) break;
      this.assets.delete(oldest);
      this.size -= size;
    }
    return answer;
  }
}
