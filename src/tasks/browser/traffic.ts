// Answers a page's own requests through our HTTP client, so that they get the crawl's proxy, cache and guards.
import type { BrowserContext, Route } from "playwright-core";
import type { Note } from "../../document/document.ts";
import { send } from "../../http/cache.ts";
import { afterRedirect, type HttpRequest, redirectOf, type Reply } from "../../http/messages.ts";
import { readRobots } from "../../http/robots-file.ts";
import { ACCEPT_ENCODING } from "../../http/unpack.ts";
import { messageOf, Problem } from "../../base/problem.ts";
import { isHarmlessHeader, isWebUrl, isWithin, MAX_REDIRECTS, type WebRequest } from "../../values/url.ts";
import { toList } from "../../values/value.ts";
import type { BrowserPolicy } from "../task.ts";

const NOT_LOADED = new Set(["image", "font", "media", "ping", "eventsource", "manifest"]);
const NOT_PASSED_ON = new Set(["content-encoding", "content-length", "transfer-encoding", "connection"]);
/** What the page's own request had for itself alone. */
const PAGE_ONLY = new Set(["accept", "cookie", "content-type", "referer", "origin"]);
const QUIET_MS = 300;

export function headersForBrowser({ headers }: Reply): Record<string, string> {
  const passed = Object.entries(headers).filter(([name]) => !NOT_PASSED_ON.has(name));
  return Object.fromEntries(
    passed.map(([name, value]) => [name, toList(value).join(name === "set-cookie" ? "\n" : ", ")]),
  );
}

export class Traffic {
  readonly notes: Note[] = [];
  private readonly page: HttpRequest;
  private readonly policy: BrowserPolicy;
  private readonly context: BrowserContext;
  private readonly isDisallowed: (url: string) => boolean;
  private open = 0;
  private lastActive = performance.now();

  constructor(page: HttpRequest, policy: BrowserPolicy, context: BrowserContext) {
    this.page = page;
    this.policy = policy;
    this.context = context;
    const robots = policy.robots && readRobots(new URL(page.url).origin, policy.robots.text, policy.robots.token);
    this.isDisallowed = (url) => robots?.allows(url) === false;
  }

  /** Waits until no request has been under way for a moment. A page that never rests is read as it is after `patience`. */
  async quiet(patience: number): Promise<void> {
    this.lastActive = performance.now();
    const deadline = this.lastActive + patience;
    while (performance.now() < deadline && (this.open > 0 || performance.now() - this.lastActive < QUIET_MS)) {
      await new Promise((resolve) => setTimeout(resolve, 25));
    }
  }

  async answer(route: Route): Promise<void> {
    const asked = route.request();
    if (NOT_LOADED.has(asked.resourceType())) return route.abort();
    this.open++;
    try {
      const reply = await this.fetch({
        url: asked.url(),
        method: asked.method(),
        headers: asked.headers(),
        body: asked.postData() ?? undefined,
      });
      await route.fulfill({ status: reply.status, headers: headersForBrowser(reply), body: reply.body });
    } catch (error) {
      if (error instanceof Problem)
        this.notes.push({
          kind: "page",
          subject: `a request by its scripts failed: ${messageOf(error)}`,
          example: asked.url(),
        });
      await route.abort();
    } finally {
      this.open--;
      this.lastActive = performance.now();
    }
  }

  /** Redirects are followed here, since Playwright would let the browser follow them unseen. */
  private async fetch(first: WebRequest): Promise<Reply> {
    let request = first;
    for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
      const url = URL.parse(request.url);
      if (!isWebUrl(url)) throw new Problem("not http or https");
      if (this.isDisallowed(url.href)) throw new Problem("disallowed by robots.txt");
      const trusted = isWithin(url.hostname, new Set(this.policy.trustedDomains));
      const ours = Object.entries(this.page.headers ?? {}).filter(
        ([name]) => !PAGE_ONLY.has(name) && (trusted || isHarmlessHeader(name)),
      );
      const theirs = Object.entries(request.headers ?? {}).filter(
        ([name]) => name !== "cookie" && (url.origin === new URL(first.url).origin || isHarmlessHeader(name)),
      );
      const cookie = (await this.context.cookies(url.href)).map(({ name, value }) => `${name}=${value}`).join("; ");
      const headers = {
        ...Object.fromEntries([...ours, ...theirs]),
        "accept-encoding": ACCEPT_ENCODING,
        ...(cookie && { cookie }),
      };
      const reply = await send(
        {
          ...this.page,
          method: undefined,
          body: undefined,
          ...request,
          headers,
          allowPrivate: this.policy.namedHosts.includes(url.hostname),
        },
        () => true,
      );
      const location = redirectOf(reply, url.href);
      if (location === undefined)
        return url.origin === new URL(first.url).origin
          ? reply
          : { ...reply, headers: { ...reply.headers, "set-cookie": [] } };
      request = afterRedirect(request, reply.status, location);
    }
    throw new Problem("too many redirects");
  }
}
