// One page's own requests. Each is put to the coordinator, and the page is judged by how they fare.
import type { Protocol } from "devtools-protocol";
import { Condition } from "../../base/waiting.ts";
import type { Note } from "../../document/document.ts";
import { decode } from "../../document/encoding.ts";
import type { Render } from "../../extract/render.ts";
import { headerOf, type HttpRequest } from "../../http/messages.ts";
import { type WebRequest, withoutCacheBusters } from "../../values/url.ts";
import { toList } from "../../values/value.ts";
import {
  type Answer,
  type Ask,
  type DataReply,
  failure,
  type Failure,
  type BrowserRequest,
  type RawReply,
  type Receipt,
} from "../task.ts";
import { BLANK_IMAGE, corsConsentTo, fulfilmentOf, requestOf } from "./messages.ts";
import type { Tab } from "./tab.ts";

const KINDS: Partial<Record<Protocol.Network.ResourceType, BrowserRequest["kind"]>> = {
  Document: "document",
  Script: "script",
  Stylesheet: "style",
  XHR: "data",
  Fetch: "data",
  Preflight: "data",
};
/** The browser does not say that a reply has arrived until the page reads it, and it may never. */
const UNREAD_MS = 500;
/** A request that is made more often than this is polling, and is not waited for. */
const MOST_REPEATS = 3;
/** A server that takes this long to say next to nothing is holding the request until it has news. */
const [LONG_POLL_MS, SHORT_REPLY] = [5000, 400];
const STREAM_MS = 5000;
const MOST_REQUESTS = 5000;
const HAS_MORE = /"has_?(more|next)(_?pages?)?"\s*:\s*true/i;
const ONLY_ERROR = /^\s*\{\s*("\w+"\s*:\s*(null|false)\s*,\s*)*"errors?"\s*:\s*("[^"]|\[\s*[{"]|\{\s*")/;
const DENY_FIX = "If the page does not need that request, name it in render.deny.";

/** The same for each page of one list. */
const pathOf = ({ url }: WebRequest): string => (url.split("?", 1)[0] ?? "").replaceAll(/(?<=\/)\d+(?=[./]|$)/g, "");

function countIn(counts: Map<string, number>, name: string): number {
  counts.set(name, (counts.get(name) ?? 0) + 1);
  return counts.get(name) ?? 0;
}

export interface TrafficParts {
  tab: Tab;
  page: HttpRequest;
  /** The page's own reply. */
  document: RawReply;
  render: Render;
  ask: Ask;
  isLoggedIn: boolean;
  keepsData: boolean;
  keepsTab: boolean;
  /** Tells this page from every other. */
  name: string;
  /** The page cannot be read, or has sent the browser elsewhere. */
  end: (result: (Failure & Receipt) | { kind: "redirect"; location: string; request: WebRequest }) => void;
}

export class Traffic {
  readonly notes: Note[] = [];
  /** In the order asked for, with a gap for each that has not come. */
  readonly data: (DataReply | undefined)[] = [];
  readonly cookiesSet: string[] = [];
  /** Grows whenever a request that is waited for begins or ends. */
  events = 0;
  navigations = 0;
  hasFrames = false;
  /** Until a step has been taken, a navigation is a redirect. */
  followsLinks = false;
  private readonly parts: TrafficParts;
  private readonly changed = new Condition();
  /** By the browser's id: requests that the page has made and not yet had the answer to. */
  private readonly open = new Set<string>();
  private readonly asked = new Set<string>();
  private readonly dropped = new Set<string>();
  /** How often each request has been made: since the last step, and in all. */
  private readonly repeats = new Map<string, number>();
  private readonly totals = new Map<string, number>();
  private readonly longPolls = new Set<string>();
  private readonly servedPaths = new Set<string>();
  private readonly unfinishedPaths = new Set<string>();
  private readonly late: Set<string>;
  private requests = 0;
  private queryStart = 0;
  private isServed = false;
  private isOver = false;

  constructor(parts: TrafficParts) {
    this.parts = parts;
    this.late = parts.tab.lateRequests;
    parts.tab.listen({
      "Fetch.requestPaused": (event) => this.onRequest(event),
      "Network.requestWillBeSent": ({ requestId, type = "Other", request }) => {
        if (this.isOver) parts.tab.lateRequests.add(requestId);
        else if (KINDS[type] && type !== "Preflight" && /^https?:/.test(request.url) && !this.dropped.has(requestId))
          this.begin(requestId);
      },
      "Network.loadingFinished": ({ requestId }) => this.finish(requestId),
      "Network.loadingFailed": ({ requestId }) => this.drop(requestId),
      "Network.webSocketCreated": ({ url }) => this.note("it is a WebSocket", url),
    });
  }

  /** The page waits for the site, or for its turn there, and not for its own scripts. */
  get isWaiting(): boolean {
    return this.asked.size > 0;
  }

  get isIdle(): boolean {
    return this.open.size === 0;
  }

  nextEvent(): Promise<void> {
    return this.changed.wait();
  }

  /** Whatever the page asks for after this is turned down. */
  close(): void {
    this.isOver = true;
    this.parts.tab.lateRequests = new Set(this.open);
    this.changed.notify();
  }

  private begin(id: string): void {
    this.open.add(id);
    this.events++;
  }

  private finish(id: string): void {
    this.asked.delete(id);
    if (!this.open.delete(id)) return;
    this.events++;
    this.changed.notify();
  }

  /** It is not waited for, and what becomes of it does not matter. */
  private drop(id: string): void {
    this.dropped.add(id);
    this.finish(id);
  }

  private note(reason: string, url: string): void {
    this.notes.push({ kind: "page", subject: `a request by its scripts failed: ${reason}`, example: url });
  }

  private onRequest(event: Protocol.Fetch.RequestPausedEvent): void {
    const { tab, document, render, end } = this.parts;
    const { requestId, networkId = requestId, frameId, resourceType } = event;
    // A worker's script has no type of its own. Nor has an icon.
    const isWorker = resourceType === "Other" && !event.request.headers["Accept"]?.startsWith("image/");
    const kind = isWorker ? "script" : KINDS[resourceType];
    const isNavigation = kind === "document" && frameId === tab.frame;
    if (isNavigation && !this.isServed) {
      this.isServed = true;
      return tab.tell("Fetch.fulfillRequest", fulfilmentOf(requestId, document));
    }
    const isLate = this.isOver || !this.isServed || this.late.has(networkId);
    if (resourceType === "Image" && !isLate)
      return tab.tell("Fetch.fulfillRequest", fulfilmentOf(requestId, BLANK_IMAGE));
    if (!kind || isLate || render.denies(event.request.url)) {
      this.drop(networkId);
      return tab.tell("Fetch.failRequest", { requestId, errorReason: "Aborted" });
    }
    const request = requestOf(event.request);
    if (isNavigation && !this.followsLinks && !this.parts.keepsTab)
      return end({ kind: "redirect", location: request.url + (event.request.urlFragment ?? ""), request });
    if (++this.requests > MOST_REQUESTS)
      return end(failure(`its scripts made more than ${MOST_REQUESTS} requests`, "lasting", DENY_FIX));
    if (isNavigation) this.navigations++;
    else if (kind === "document") this.hasFrames = true;
    if (kind === "data") {
      const likeness = `${request.method} ${withoutCacheBusters(request.url)} ${request.body}`;
      request.occasion = `${this.parts.name} ${countIn(this.totals, likeness)}`;
      if (countIn(this.repeats, likeness) > MOST_REPEATS || this.longPolls.has(pathOf(request))) this.drop(networkId);
    }
    if (!this.dropped.has(networkId)) {
      this.begin(networkId);
      this.asked.add(networkId);
    }
    void this.answer(requestId, networkId, { kind, request }, isNavigation);
  }

  /** A step is about to change what the page asks for. */
  beginQuery(): void {
    this.queryStart = this.data.length;
  }

  /** Each once, and without those that answered an earlier query. */
  get captured(): DataReply[] {
    const capturedFrom = (start: number): DataReply[] =>
      this.data.slice(start).flatMap((reply) => (reply?.isCaptured ? reply : []));
    const latest = capturedFrom(this.queryStart);
    const replies = latest.length > 0 ? latest : capturedFrom(0);
    return [
      ...new Map(replies.map((reply) => [`${reply.request.url} ${reply.request.body} ${reply.text}`, reply])).values(),
    ];
  }

  /** A step may ask again for what was asked before. */
  forgetRepeats(): void {
    this.repeats.clear();
  }

  private async answer(requestId: string, id: string, asked: BrowserRequest, isNavigation: boolean): Promise<void> {
    const { tab, page, render, ask, keepsData, end } = this.parts;
    const { request, kind } = asked;
    const isOffline = page.cache?.mode === "offline";
    const isPreflight = request.headers?.["access-control-request-method"] !== undefined;
    const isCaptured = kind === "data" && !isPreflight && render.captures?.(request.url) === true;
    const place = isCaptured || (keepsData && kind === "data" && !isPreflight) ? this.data.push(undefined) - 1 : -1;
    const leaveStream = (): void => {
      if (!this.asked.has(id) || this.isOver) return;
      this.note("it is an event stream that did not end", request.url);
      this.drop(id);
    };
    if (request.headers?.accept === "text/event-stream") setTimeout(leaveStream, STREAM_MS).unref();
    const answer: Answer =
      isOffline && isPreflight ? { reply: { status: 204, headers: {}, body: "" }, isOwn: false } : await ask(asked);
    if (this.isOver) return;
    const { reply, cause } = answer;
    if (kind === "data" && reply && this.breaksList(request, reply))
      return end(
        failure(
          "a request by its scripts gave an error, although the list has more",
          "transient",
          `It asked for ${request.url}.`,
        ),
      );
    if (cause !== undefined && !this.dropped.has(id)) {
      const fault = `a request by its scripts failed: ${cause}`;
      if (isNavigation || this.isFatal(asked, answer, isCaptured))
        return end({
          ...failure(fault, answer.isLost ? "transient" : "lasting", `It asked for ${request.url}. ${DENY_FIX}`),
          status: reply?.status === 401 ? 401 : undefined,
        });
      if (kind !== "document") this.note(cause, request.url);
    }
    this.asked.delete(id);
    if (!reply) {
      this.drop(id);
      return tab.tell("Fetch.failRequest", { requestId, errorReason: "Failed" });
    }
    if ((answer.latency ?? 0) > LONG_POLL_MS && reply.body.length < SHORT_REPLY) this.longPolls.add(pathOf(request));
    this.cookiesSet.push(...toList(reply.headers["set-cookie"]));
    if (reply.status < 300) {
      this.servedPaths.add(pathOf(request));
      const body = (): Buffer => Buffer.from(reply.body, "base64");
      if (place >= 0)
        this.data[place] = {
          request,
          isCaptured,
          text: decode({ content: body(), contentType: headerOf(reply, "content-type") ?? "" }, true),
        };
    }
    const headers = { ...reply.headers, ...(isOffline && corsConsentTo(request)) };
    // Then the tab keeps it compiled, and need not ask again.
    if (kind === "script" || kind === "style")
      Object.assign(headers, { "cache-control": "max-age=86400", pragma: undefined, age: undefined });
    tab.tell("Fetch.fulfillRequest", fulfilmentOf(requestId, { ...reply, headers }));
    setTimeout(() => !this.asked.has(id) && this.finish(id), UNREAD_MS).unref();
  }

  /** Whether a click or a scroll has got only an error from an address whose last reply said that there is more. */
  private breaksList(request: WebRequest, { body }: RawReply): boolean {
    const { click, scroll } = this.parts.render;
    if (click.length === 0 && !scroll) return false;
    const [path, text] = [pathOf(request), Buffer.from(body, "base64").toString()];
    if (ONLY_ERROR.test(text)) return this.followsLinks && this.unfinishedPaths.has(path);
    if (HAS_MORE.test(text)) this.unfinishedPaths.add(path);
    else this.unfinishedPaths.delete(path);
    return false;
  }

  /** Pages ask for much that they can do without, so a refusal counts only where it shows that data is missing. */
  private isFatal(
    { kind, request }: BrowserRequest,
    { reply, isOwn, isRefused }: Answer,
    isCaptured: boolean,
  ): boolean {
    if (kind === "document" || kind === "style") return false;
    if (!reply) return isCaptured || (isOwn && !isRefused);
    const { status } = reply;
    const hasServed = this.servedPaths.has(pathOf(request));
    // A list may end so.
    if (status === 404 || status === 410) return isCaptured && !hasServed;
    return (
      status >= 500 || status === 429 || isCaptured || hasServed || (status === 401 && isOwn && this.parts.isLoggedIn)
    );
  }
}
