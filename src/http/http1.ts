// HTTP/1.1 by undici, with a client for each connection.
import type { Socket } from "node:net";
import type * as Undici from "undici";
// The package's own entry would load fetch and WebSocket too, in every thread.
import errors from "undici/lib/core/errors.js";
import Client from "undici/lib/dispatcher/client.js";
import { codeOf, messageOf } from "../base/problem.ts";
import { connect, hasAgreedOn } from "./connect.ts";
import { type Connection, markBusy, markIdle } from "./idle.ts";
import { MAX_HEADER_BYTES, type Message, type Receiver, type Send, SendAgain } from "./protocol.ts";
import type { Route } from "./route.ts";

const idleByRoute = new WeakMap<Route, Http1Connection[]>();

/** A server that does not agree to HTTP/1.1 is either older than that question, or speaks only HTTP/2. */
async function connectForHttp1(route: Route): Promise<Socket> {
  const socket = await connect(route, "http/1.1").catch((error: unknown) => {
    throw codeOf(error)?.endsWith("NO_APPLICATION_PROTOCOL") ? new SendAgain("http2") : error;
  });
  if (route.origin.protocol === "http:" || route.hasHttp2 !== undefined || hasAgreedOn(socket, "http/1.1"))
    return socket;
  // A server may take one connection at a time.
  socket.destroy();
  route.hasHttp2 = await connect(route, "h2").then(
    (other) => hasAgreedOn(other, "h2") && other.destroy().destroyed,
    () => false,
  );
  if (route.hasHttp2) throw new SendAgain("http2");
  return connect(route, "http/1.1");
}

function breaksTheRules(error: unknown, hasHead: boolean): boolean {
  return (
    (!hasHead && error instanceof errors.ResponseContentLengthMismatchError) ||
    error instanceof errors.HTTPParserError ||
    (error instanceof errors.SocketError && error.message.startsWith("bad "))
  );
}

class Http1Connection implements Connection {
  private readonly client: Undici.Client;
  private readonly idle: Http1Connection[];
  private socket: Socket | undefined;

  constructor(route: Route, idle: Http1Connection[]) {
    this.idle = idle;
    this.client = new Client(route.origin, {
      maxHeaderSize: MAX_HEADER_BYTES,
      // Each request keeps its own deadline.
      headersTimeout: 0,
      bodyTimeout: 0,
      connect: (_, done) =>
        void connectForHttp1(route).then(
          (socket) => done(null, (this.socket = socket)),
          (error: Error) => done(error, null),
        ),
    });
  }

  send(message: Message, receiver: Receiver): void {
    let [hasHead, endsByClosing, bytesDue] = [false, false, NaN];
    this.client.dispatch(message, {
      onRequestStart: (flow) => receiver.onStart(flow),
      onResponseStart(_, status, headers) {
        hasHead = true;
        endsByClosing = !("content-length" in headers || "transfer-encoding" in headers);
        bytesDue = Number(headers["content-length"]);
        receiver.onHead(status, headers);
      },
      onResponseData(_, chunk) {
        bytesDue -= chunk.length;
        receiver.onData(chunk);
      },
      onResponseEnd: () => {
        // undici takes a reset for such a body's end.
        if (endsByClosing && this.socket?.errored) receiver.onError(this.socket.errored);
        else receiver.onEnd();
        this.idle.push(this);
        markIdle(this);
      },
      onResponseError: (_, error) => {
        // undici misses the end of a body if the server hangs up while the flow is paused.
        if (bytesDue === 0 && error instanceof errors.SocketError) receiver.onEnd();
        else receiver.onError(breaksTheRules(error, hasHead) ? new SendAgain("lenient", messageOf(error)) : error);
        queueMicrotask(() => void this.client.destroy());
      },
    });
  }

  close(): void {
    this.idle.splice(this.idle.indexOf(this), 1);
    void this.client.destroy();
  }
}

export const send: Send = (route, message, receiver) => {
  let idle = idleByRoute.get(route);
  if (!idle) idleByRoute.set(route, (idle = []));
  const connection = idle.pop() ?? new Http1Connection(route, idle);
  markBusy(connection);
  connection.send(message, receiver);
};
