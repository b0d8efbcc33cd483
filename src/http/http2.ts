// HTTP/2 by Node's own client, for servers that speak nothing else. One session carries all of a route's requests.
import { type ClientHttp2Session, connect as openSession, constants } from "node:http2";
import { connect, hasAgreedOn } from "./connect.ts";
import { type Connection, markBusy, markIdle } from "./idle.ts";
import type { Head } from "./messages.ts";
import { MAX_HEADER_BYTES, type Message, type Receiver, type Send, SendAgain } from "./protocol.ts";
import type { Route } from "./route.ts";

const IDLE_MS = 4000;
const connections = new WeakMap<Route, Promise<Http2Connection>>();

class Http2Connection implements Connection {
  private readonly session: ClientHttp2Session;
  private streams = 0;
  /** From the server's GOAWAY: its reason, and the last stream that it has taken. */
  private farewell: { code: number; lastStream: number } | undefined;

  constructor(session: ClientHttp2Session) {
    this.session = session;
    session.on("goaway", (code: number, lastStream: number) => (this.farewell = { code, lastStream }));
    // Each stream hears of an error itself.
    session.on("error", () => undefined).unref();
    session.setTimeout(IDLE_MS, () => this.streams === 0 && this.close());
  }

  get isOpen(): boolean {
    return !this.session.closed && !this.session.destroyed;
  }

  close(): void {
    this.session.close();
  }

  send({ method, path, headers: { host, ...headers }, body }: Message, receiver: Receiver): void {
    const stream = this.session.request(
      {
        ...headers,
        ...(host && { ":authority": host }),
        ...(body !== undefined && { "content-length": Buffer.byteLength(body) }),
        ":method": method,
        ":path": path,
      },
      { endStream: body === undefined },
    );
    let [isWhole, cause]: [boolean | undefined, unknown] = [undefined, new Error("the stream was reset")];
    this.streams++;
    markBusy(this);
    // A reset with no error code ends the stream like a whole body. Only the order differs: it has closed before its end.
    const push = stream.push.bind(stream);
    stream.push = (chunk: unknown) => {
      if (chunk === null) isWhole ??= !stream.closed;
      return push(chunk);
    };
    stream.on("response", ({ ":status": status = 0, ...named }) => receiver.onHead(status, named as Head["headers"]));
    stream.on("data", (chunk: Buffer) => receiver.onData(chunk));
    stream.on("end", () => isWhole && receiver.onEnd());
    stream.on("error", (error) => (cause = error));
    stream.on("close", () => {
      const codes = [stream.rstCode, this.farewell?.code];
      const isUntouched =
        codes.includes(constants.NGHTTP2_REFUSED_STREAM) ||
        (stream.id ?? Infinity) > (this.farewell?.lastStream ?? Infinity);
      if (codes.includes(constants.NGHTTP2_HTTP_1_1_REQUIRED)) receiver.onError(new SendAgain("http1"));
      else receiver.onError(isUntouched ? new SendAgain("http2", "the server keeps refusing the request") : cause);
      if (--this.streams === 0) markIdle(this);
    });
    if (body !== undefined) stream.end(body);
    receiver.onStart({
      // A server that leaves one request unanswered may be gone, so the next get a new session.
      abort: () => (stream.close(constants.NGHTTP2_CANCEL), this.close()),
      pause: () => stream.pause(),
      resume: () => stream.resume(),
    });
  }
}

async function open(route: Route): Promise<Http2Connection> {
  const socket = await connect(route, "h2");
  route.hasHttp2 = hasAgreedOn(socket, "h2");
  if (!route.hasHttp2) {
    socket.destroy();
    throw new SendAgain("http1");
  }
  return new Http2Connection(
    openSession(route.origin, {
      createConnection: () => socket,
      maxHeaderListPairs: 10_000,
      settings: { enablePush: false, maxHeaderListSize: MAX_HEADER_BYTES, initialWindowSize: 1024 ** 2 },
    }),
  );
}

async function sendOnSession(...[route, message, receiver]: Parameters<Send>): Promise<void> {
  const opening = connections.get(route) ?? open(route);
  connections.set(route, opening);
  const forget = (): unknown => connections.get(route) === opening && connections.delete(route);
  const connection = await opening.catch((error: unknown) => {
    forget();
    throw error;
  });
  if (connection.isOpen) return connection.send(message, receiver);
  forget();
  throw new SendAgain("http2", "the server closed the connection");
}

export const send: Send = (route, message, receiver) =>
  void sendOnSession(route, message, receiver).catch((error: unknown) => receiver.onError(error));
