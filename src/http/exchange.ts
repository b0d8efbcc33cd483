// One request to one response, with its deadline and its size limit, by whichever protocol the server takes.
import type { Writable } from "node:stream";
import { once } from "../base/lazy.ts";
import { formatDuration } from "../values/units.ts";
import { refusePrivate } from "./addresses.ts";
import { toHttpProblem } from "./causes.ts";
import { countRequests } from "./idle.ts";
import { type Head, headerOf, HttpProblem, type HttpRequest, type Reply } from "./messages.ts";
import { type Flow, type Message, type Receiver, type Send, SendAgain } from "./protocol.ts";
import { type Protocol, proxyHeadersOf, type Route, routeOf } from "./route.ts";
import { tooLarge, unpack, unpackStart } from "./unpack.ts";

/** Whether to keep the body, or a stream to pour it into as it comes. A streamed body's deadline moves with each chunk. */
export type Want = (head: Head) => boolean | Writable;

/** An unwanted body up to this size is read anyway, which keeps the connection. */
const WORTH_DRAINING = 128 * 1024;
const EMPTY = Buffer.alloc(0);
const MOST_RESENDS = 64;
/** The statuses by which a server asks for a newer HTTP. */
const WRONG_VERSION = new Set([426, 505]);

const CLIENTS: Record<Protocol, () => Promise<{ send: Send }>> = {
  http1: once(() => import("./http1.ts")),
  lenient: once(() => import("./lenient.ts")),
  http2: once(() => import("./http2.ts")),
};

/** For a thread that has time before its first request. */
export const loadClient = CLIENTS.http1;

class Exchange implements Receiver {
  private readonly request: HttpRequest;
  private readonly want: Want;
  private readonly settle: (result: Reply | HttpProblem | SendAgain) => void;
  private readonly timer: NodeJS.Timeout;
  private readonly started = performance.now();
  private readonly chunks: Buffer[] = [];
  private flow: Flow | undefined;
  private reply: Reply | undefined;
  private sink: boolean | Writable = false;
  private received = 0;
  private ended = false;

  constructor(request: HttpRequest, want: Want, settle: Exchange["settle"]) {
    this.request = request;
    this.want = want;
    this.settle = settle;
    this.timer = setTimeout(() => {
      const late = `${this.reply ? "the reply did not end" : "no answer"} within ${formatDuration(request.timeout)}`;
      this.abort(new HttpProblem(late, this.reply ? "transient" : "silent"));
    }, request.timeout);
  }

  abort(error: Error): void {
    this.onError(error);
    this.flow?.abort(error);
  }

  onStart(flow: Flow): void {
    this.flow = flow;
    if (this.ended) flow.abort(new HttpProblem("given up"));
  }

  onHead(status: number, headers: Head["headers"]): void {
    if (status < 200 || this.ended) return;
    const { maxSize, wantsOnlyStart } = this.request;
    this.reply = { status, headers, body: EMPTY, latency: performance.now() - this.started };
    this.sink = this.want(this.reply);
    if (Number(headerOf(this.reply, "content-length")) > this.limit && !wantsOnlyStart) this.abort(tooLarge(maxSize));
    else if (typeof this.sink === "object")
      this.sink.on("drain", () => this.flow?.resume()).on("error", (error) => this.abort(error));
  }

  onData(chunk: Buffer): void {
    if (this.ended) return;
    if (this.sink === true) this.chunks.push(chunk);
    if ((this.received += chunk.length) > this.limit) {
      if (this.request.wantsOnlyStart) this.onEnd();
      return this.abort(tooLarge(this.request.maxSize));
    }
    if (typeof this.sink !== "object") return;
    this.timer.refresh();
    if (!this.sink.write(chunk)) this.flow?.pause();
  }

  onEnd(): void {
    if (this.reply && this.sink === true && !this.ended)
      this.reply.body = this.chunks.length === 1 ? (this.chunks[0] as Buffer) : Buffer.concat(this.chunks);
    this.end(this.reply ?? new HttpProblem("the server closed the connection", "silent"));
  }

  onError(error: unknown): void {
    // What becomes of an unwanted body does not matter.
    if (this.reply && !this.sink) this.end(this.reply);
    else if (error instanceof SendAgain) this.end(error);
    else this.end(toHttpProblem(error, this.reply !== undefined, this.request.proxy !== undefined));
  }

  private get limit(): number {
    return this.sink ? this.request.maxSize : WORTH_DRAINING;
  }

  private end(result: Reply | HttpProblem | SendAgain): void {
    if (this.ended) return;
    this.ended = true;
    clearTimeout(this.timer);
    this.chunks.length = 0;
    this.settle(result);
  }
}

function messageFor(request: HttpRequest, url: URL, route: Route): Message {
  const { method = "GET", headers = {} } = request;
  const body = request.hasBase64Body ? Buffer.from(request.body ?? "", "base64") : request.body;
  const path = url.pathname + url.search;
  return route.proxy && route.isForwarded
    ? { method, path: url.origin + path, headers: { ...headers, ...proxyHeadersOf(route.proxy) }, body }
    : { method, path, headers, body };
}

/** Throws only HttpProblem. */
export async function exchange(request: HttpRequest, want: Want, signal?: AbortSignal): Promise<Reply> {
  const url = new URL(request.url);
  if (!request.allowPrivate && request.proxy !== undefined) await refusePrivate(url.hostname, request.proxy);
  const route = routeOf(request, url.origin);
  let isPouring = false;
  const watch: Want = (head) => {
    const sink = want(head);
    isPouring = typeof sink === "object";
    return sink;
  };
  for (let resends = 0, switches = 0; ; resends++) {
    const { protocol } = route;
    const { send } = await CLIENTS[protocol]();
    const result = await new Promise<Reply | HttpProblem | SendAgain>((resolve) => {
      const stop = (): void => receiver.abort(new HttpProblem("the run was stopped"));
      const receiver = new Exchange(request, watch, (ending) => {
        signal?.removeEventListener("abort", stop);
        countRequests(-1);
        resolve(ending);
      });
      countRequests(1);
      if (signal?.aborted) return stop();
      signal?.addEventListener("abort", stop);
      send(route, messageFor(request, url, route), receiver);
    });
    if (result instanceof HttpProblem) throw result;
    if (result instanceof SendAgain) {
      route.protocol = result.protocol;
      if (result.protocol !== protocol) switches++;
      if (isPouring || switches > 2 || resends > MOST_RESENDS) throw new HttpProblem(result.message, "transient");
    } else if (
      WRONG_VERSION.has(result.status) &&
      url.protocol === "https:" &&
      resends === 0 &&
      protocol !== "http2" &&
      route.hasHttp2 !== false
    )
      route.protocol = "http2";
    else return unpacked(result, request);
  }
}

function unpacked(reply: Reply, { maxSize, wantsOnlyStart }: HttpRequest): Reply {
  const codings = reply.headers["content-encoding"];
  const isCut = wantsOnlyStart === true && reply.body.length > maxSize;
  if (codings !== undefined)
    reply.body = wantsOnlyStart
      ? unpackStart(reply.body, String(codings), maxSize, isCut)
      : unpack(reply.body, String(codings), maxSize);
  return reply;
}
