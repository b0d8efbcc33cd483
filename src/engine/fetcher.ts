// Takes one request through the gate, its turns, its redirects and its retries. Pages, media and robots.txt all come this way.
import { setTimeout as sleep } from "node:timers/promises";
import { afterRedirect, headerOf } from "../http/messages.ts";
import { MachineProblem, Problem } from "../base/problem.ts";
import { formatDuration } from "../values/units.ts";
import { isWebUrl, MAX_REDIRECTS, MAX_URL_LENGTH, type WebRequest, withoutAnchor } from "../values/url.ts";
import {
  type Failure,
  failure,
  type Line,
  type Outcome,
  type Receipt,
  type Task,
  type Transport,
} from "../tasks/task.ts";
import { BrowserRequests } from "./browser-requests.ts";
import { RobotsLoader } from "./robots-loader.ts";
import { TaskBuilder, type TaskBuilderParts, type FetchRequest } from "./task-builder.ts";
import { backOff, readRetryAfter } from "../politeness/pace.ts";
import type { Progress } from "../state/progress.ts";
import type { Host } from "../politeness/host.ts";
import type { Hosts } from "./hosts.ts";
import type { Politeness } from "../politeness/politeness.ts";

export interface Fetched {
  outcome: Outcome;
  /** The last request made, after any redirects. */
  request: WebRequest;
  redirected: boolean;
}

export interface FetcherParts extends TaskBuilderParts {
  politeness: Politeness;
  hosts: Hosts;
  transport: Transport;
  progress: Progress;
  signal: AbortSignal;
  tell: (level: "notice" | "detail", message: string) => void;
}

/** How long a host that does not answer is taken to be down. */
const DOWN_MS = 30_000;
/** A host is given up on when it has refused this many URLs, and served none, for this many times `http.timeout`. */
const [REFUSED_URLS, REFUSING_TIMEOUTS] = [3, 4];
export const OUTSIDE = "outside the crawl's domains";

/** The request by which a page in the browser has left, with the crawl's headers and not the browser's. */
function sentOn(
  { headers }: WebRequest,
  { method, body, hasBase64Body, headers: theirs }: WebRequest,
  url: string,
): WebRequest {
  const type = theirs?.["content-type"];
  return {
    url: withoutAnchor(url),
    method,
    body,
    hasBase64Body,
    headers: type === undefined ? headers : { ...headers, "content-type": type },
  };
}

export class Fetcher {
  private readonly parts: FetcherParts;
  private readonly taskBuilder: TaskBuilder;
  private readonly robots: RobotsLoader;
  private readonly browserRequests: BrowserRequests;
  private lastServed = -Infinity;
  /** Pages that have been fetched, and are in a browser or wait for one. */
  rendering = 0;

  constructor(parts: FetcherParts) {
    this.parts = parts;
    this.taskBuilder = new TaskBuilder(parts);
    this.robots = new RobotsLoader(
      parts,
      async (url) => (await this.fetch({ request: { url }, job: { kind: "robots" } })).outcome,
    );
    this.browserRequests = new BrowserRequests(parts.scope, (wanted, url) =>
      this.visit(wanted, wanted.request, url, undefined),
    );
  }

  /** With `turn`, the caller hands over a turn that it holds on the first URL's host. */
  async fetch(given: FetchRequest, turn?: Host): Promise<Fetched> {
    const { politeness, progress } = this.parts;
    let wanted = given;
    let { request } = wanted;
    const trail = [request.url];
    for (let held = turn; ; held = undefined) {
      const url = URL.parse(request.url);
      const refusal = this.refuse(url, wanted, trail.length);
      if (refusal && held) politeness.release(held);
      const outcome = refusal ?? (await this.visit(wanted, request, url as URL, held));
      if (outcome.kind !== "redirect") return { outcome, request, redirected: trail.length > 1 };
      progress.redirects++;
      request = afterRedirect(request, outcome.status ?? 302, outcome.location);
      if (outcome.request) request = sentOn(request, outcome.request, outcome.location);
      // A page that sets a cookie and sends us back would loop for ever in the cache.
      if (trail.includes(request.url)) wanted = { ...wanted, needsFresh: true };
      trail.push(request.url);
    }
  }

  private refuse(url: URL | null, { job, isStart }: FetchRequest, hop: number): Outcome | undefined {
    if (hop > MAX_REDIRECTS + 1) return failure(`a redirect loop, or more than ${MAX_REDIRECTS} redirects`);
    if (!isWebUrl(url))
      return failure(hop > 1 ? "it redirects to something other than http or https" : "not an http or https URL");
    if (url.href.length > MAX_URL_LENGTH) return failure(`a URL longer than ${MAX_URL_LENGTH} characters`);
    if (job.kind === "image" || job.kind === "file" || job.kind === "robots") return undefined;
    // A site may keep its sitemaps on another host. What they list must still be the crawl's own.
    if (job.kind === "sitemap" && !isStart) return undefined;
    const { scope } = this.parts;
    if (isStart) scope.adopt(url.hostname);
    return scope.contains(url.hostname)
      ? undefined
      : { kind: "skipped", reason: `redirected ${OUTSIDE}`, miss: "wrong" };
  }

  /** One URL, with its retries. */
  private async visit(wanted: FetchRequest, request: WebRequest, url: URL, turn: Host | undefined): Promise<Outcome> {
    const { politeness, hosts, progress, signal } = this.parts;
    const host = turn ?? hosts.get(url.host);
    const settings = hosts.settingsOf(host);
    let holding = turn !== undefined;
    const letGo = (): void => {
      if (holding) politeness.release(host);
      holding = false;
    };
    host.users++;
    try {
      // Sites often close their login page to crawlers, but a user who gives a password has been let in.
      let rules =
        settings.robots && wanted.job.kind !== "robots" && wanted.job.kind !== "login"
          ? this.robots.rulesFor(host, url)
          : undefined;
      if (rules instanceof Promise) {
        letGo();
        rules = await rules;
      }
      if (rules?.unreachable) return rules.unreachable;
      if (rules?.allows(url.href) === false) return { kind: "skipped", reason: "disallowed by robots.txt" };
      const began = performance.now();
      let asked = wanted;
      for (let tries = 1, spent = 0, lastTry = began; ; tries++) {
        if (!holding) await politeness.acquire(host);
        holding = true;
        if (host.down?.route === settings.route && host.isDown)
          return failure(`the host is down (${host.down.cause})`, "transient");
        if (wanted.signal?.aborted) return { kind: "skipped", reason: "its page has been read" };
        const task = this.taskBuilder.taskFor(asked, request, new URL(url), settings);
        const { job } = task;
        const isForBrowser = wanted.renders === true && job.kind === "page";
        const first: Task = isForBrowser ? { ...task, job: { kind: "resource", type: job.type } } : task;
        let outcome = await this.send(first, host, spent + 1, wanted.signal);
        letGo();
        if (isForBrowser && outcome.kind === "resource") {
          const browser = {
            cookies: this.taskBuilder.cookiesFor(request, url, settings),
            inspects: wanted.inspects,
            keepsTab: wanted.needsFresh,
          };
          const isHtml = /^\s*$|html/i.test((outcome.raw && headerOf(outcome.raw, "content-type")) ?? "");
          const page: Task = { ...task, job: { ...job, reply: outcome.raw, browser: isHtml ? browser : undefined } };
          outcome = await this.render(page, outcome, request, asked.needsFresh);
        }
        if (outcome.kind !== "failure" || outcome.failureKind === "lasting") return outcome;
        // A host that turns us away while it serves our other requests is only finding its pace.
        const isPacing = outcome.status === 429 && host.lastServed > lastTry && tries <= 3 * settings.retries;
        if (!isPacing && ++spent > settings.retries) return await this.giveUp(outcome, wanted, url, host, began);
        progress.retries++;
        // The cache keeps a page that `blocked` matches like any other.
        if (outcome.status === 200) asked = { ...wanted, needsFresh: true };
        lastTry = performance.now();
        // A 429 holds the whole host.
        if (outcome.status !== 429)
          await sleep(Math.max(backOff(spent), readRetryAfter(outcome.retryAfter) ?? 0), undefined, { signal });
      }
    } finally {
      letGo();
      host.users--;
    }
  }

  /** It takes no turn. The page's own requests each take theirs. */
  private async render(task: Task, fetched: Receipt, request: WebRequest, needsFresh?: boolean): Promise<Outcome> {
    this.rendering++;
    try {
      const outcome = await this.browserRequests.serve(request, needsFresh, (line) => this.run(task, line));
      const { status, size, cached, latency } = fetched;
      return Object.assign(outcome, { status: outcome.status ?? status, size, cached, latency });
    } finally {
      this.rendering--;
      this.parts.politeness.pumpSoon();
    }
  }

  private async run(task: Task, line?: Line): Promise<Outcome> {
    const { transport, cookies, signal } = this.parts;
    signal.throwIfAborted();
    const outcome = await transport.run(task, line);
    signal.throwIfAborted();
    if (outcome.kind === "halt") throw new MachineProblem(outcome.cause, outcome.fix);
    for (const [url, cookie] of outcome.cookies ?? []) cookies.set(url, cookie);
    return outcome;
  }

  private async send(task: Task, host: Host, tries: number, signal?: AbortSignal): Promise<Outcome> {
    const { progress, tell } = this.parts;
    const sentAt = performance.now();
    const outcome = await this.run(task, signal && { signal });
    const { status } = outcome;
    tell(
      "detail",
      `${task.request.method ?? "GET"} ${task.request.url}: ${outcome.kind === "failure" ? outcome.cause : status}${outcome.cached ? " (cached)" : ""}`,
    );
    if (outcome.cached) progress.cached++;
    if (outcome.cached || task.request.cache?.mode === "offline") return outcome;
    progress.bytes += outcome.size ?? 0;
    if (status !== undefined) host.lastAnswer = performance.now();
    if (status === 429 || status === 503) {
      const wait = Math.max(readRetryAfter(outcome.retryAfter) ?? 0, status === 429 ? backOff(tries) : 0);
      if (wait >= 5000 && host.pace.readyAt < sentAt)
        tell("notice", `${host.name} answered ${status}: waiting ${formatDuration(wait)}.`);
      host.pace.refused(sentAt);
      host.pace.hold(wait);
      this.checkRefusals(host, task, status);
    } else if (status !== undefined) {
      host.lastServed = this.lastServed = host.lastAnswer;
      host.refusals = undefined;
      // robots.txt and media are mostly plain files. Beside them, any page that takes work would look like a slowdown.
      host.pace.served("type" in task.job && task.job.type ? outcome.latency : undefined, sentAt);
    }
    host.pace.rest();
    return outcome;
  }

  /** A host that refuses everything would take hours to fail each of its pages. */
  private checkRefusals(host: Host, { request }: Task, status: number): void {
    const now = performance.now();
    const { since, urls } = (host.refusals ??= { since: now, urls: new Set() });
    if (urls.size < REFUSED_URLS) urls.add(request.url);
    if (urls.size < REFUSED_URLS || now - since < REFUSING_TIMEOUTS * request.timeout) return;
    const cause = `${host.name} has answered ${status} to everything for ${formatDuration(now - since)}`;
    if (this.lastServed > since + (now - since) / 2)
      return void (host.down = { until: now + DOWN_MS, cause, route: this.parts.hosts.settingsOf(host).route });
    this.parts.progress.retriesOnResume = true;
    throw new Problem(`${cause}, last at ${request.url}.`, "Wait a while, and slow down with http.delay.");
  }

  /** If the host has been silent all along, and is silent for robots.txt too, its other pages need not each wait to learn it. */
  private async giveUp(outcome: Failure, wanted: FetchRequest, url: URL, host: Host, began: number): Promise<Outcome> {
    if (outcome.failureKind !== "silent" || host.lastAnswer > began || host.isDown) return outcome;
    const probe = async (): Promise<void> => {
      const { politeness, tell } = this.parts;
      if (wanted.job.kind !== "robots") {
        const target = new URL("/robots.txt", url);
        await politeness.acquire(host);
        const task = this.taskBuilder.taskFor(
          { request: { url: target.href }, job: { kind: "robots" }, needsFresh: true },
          { url: target.href },
          target,
          this.parts.hosts.settingsOf(host),
        );
        await this.send(task, host, 1).finally(() => politeness.release(host));
      }
      if (host.lastAnswer > began) return;
      host.down = {
        until: performance.now() + DOWN_MS,
        cause: outcome.cause,
        route: this.parts.hosts.settingsOf(host).route,
      };
      tell("detail", `${host.name} is down: ${outcome.cause}`);
    };
    const isOwn = host.probe === undefined;
    await (host.probe ??= probe().finally(() => (host.probe = undefined))).catch((error: unknown) => {
      if (isOwn) throw error;
    });
    return outcome;
  }
}
