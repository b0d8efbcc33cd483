// HTTP/1.1 as browsers read it, for servers whose replies undici refuses. Each request has a connection of its own, so a
// reply that is framed wrongly can spoil no other.
import { validateHeaderName, validateHeaderValue } from "node:http";
import type { Socket } from "node:net";
import { Condition } from "../base/waiting.ts";
import { toList } from "../values/value.ts";
import { connect } from "./connect.ts";
import { type Head, HttpProblem } from "./messages.ts";
import { MAX_HEADER_BYTES, type Message, type Send } from "./protocol.ts";

const broken = (what: string): HttpProblem => new HttpProblem(`the reply breaks HTTP's syntax (${what})`, "transient");
const closed = (): Error => Object.assign(new Error("closed"), { code: "ECONNRESET" });

class Reader {
  private readonly chunks: AsyncIterator<Buffer, undefined>;
  private rest: Buffer | undefined;

  constructor(socket: Socket) {
    this.chunks = socket[Symbol.asyncIterator]() as AsyncIterator<Buffer, undefined>;
  }

  async line(most = MAX_HEADER_BYTES): Promise<string> {
    for (let text = ""; text.length <= most;) {
      const piece = await this.take((chunk) => chunk.indexOf(10) + 1 || chunk.length);
      if (!piece) throw closed();
      text += piece.toString("latin1");
      if (piece.at(-1) === 10 && text.length <= most) return text.trimEnd();
    }
    throw new HttpProblem("the reply's headers are too large");
  }

  /** With no count, all until the server closes. */
  async *bytes(count = Infinity): AsyncGenerator<Buffer> {
    for (let left = count; left > 0;) {
      const piece = await this.take(() => left);
      if (!piece && count === Infinity) return;
      if (!piece) throw closed();
      left -= piece.length;
      yield piece;
    }
  }

  private async take(lengthIn: (chunk: Buffer) => number): Promise<Buffer | undefined> {
    const chunk = this.rest?.length ? this.rest : (await this.chunks.next()).value;
    const length = chunk && lengthIn(chunk);
    this.rest = chunk?.subarray(length);
    return chunk?.subarray(0, length);
  }
}

async function readHead(reader: Reader): Promise<Head> {
  const first = (await reader.line()) || (await reader.line());
  const status = Number(/^.{0,4}HTTP\S*\s+(\d{3})/i.exec(first)?.[1]);
  if (!status) throw broken("it has no status line");
  const lines: string[] = [];
  for (let left = MAX_HEADER_BYTES, line; (line = await reader.line(left)); left -= line.length)
    lines.push(/^[ \t]/.test(line) ? `${lines.pop() ?? ""} ${line.trimStart()}` : line);
  const headers = new Map<string, string[]>();
  for (const line of lines) {
    // oxlint-disable-next-line no-control-regex -- these could not be sent back
    const [, name = "", value = ""] = /^([^:]*):[ \t]*(.*)/.exec(line.replaceAll(/[\0-\b\n-\x1f\x7f]/g, "")) ?? [];
    const key = name.trim().toLowerCase();
    if (key && !headers.get(key)?.push(value)) headers.set(key, [value]);
  }
  return {
    status,
    headers: Object.fromEntries(Array.from(headers, ([name, all]) => [name, all[1] === undefined ? all[0] : all])),
  };
}

async function* readChunks(reader: Reader): AsyncGenerator<Buffer> {
  for (;;) {
    const [, size] = /^\s*([\da-f]+)\s*(;|$)/i.exec(await reader.line()) ?? [];
    if (size === undefined) throw broken("a chunk has no size");
    if (Number.parseInt(size, 16) === 0) return;
    yield* reader.bytes(Number.parseInt(size, 16));
    if ((await reader.line()) !== "") throw broken("a chunk is longer than its size");
  }
}

function readBody(reader: Reader, { status, headers }: Head): AsyncGenerator<Buffer> {
  if (status === 204 || status === 304) return reader.bytes(0);
  if (/chunked/i.test(String(headers["transfer-encoding"]))) return readChunks(reader);
  const lengths = toList(headers["content-length"]).flatMap((value) => value.split(","));
  const [length, other] = new Set(lengths.filter((value) => /^\s*\+?\d+\s*$/.test(value)).map(Number));
  if (other !== undefined) throw broken("it gives two lengths");
  return reader.bytes(length);
}

function headOf({ method, path, headers, body }: Message, host: string): string {
  const length =
    body === undefined && method === "GET" ? {} : { "content-length": String(Buffer.byteLength(body ?? "")) };
  const lines = Object.entries({ host, ...headers, ...length, connection: "close" }).map(([name, value]) => {
    validateHeaderName(name);
    validateHeaderValue(name, value);
    return `${name}: ${value}\r\n`;
  });
  return `${method} ${path} HTTP/1.1\r\n${lines.join("")}\r\n`;
}

async function converse(...[route, message, receiver]: Parameters<Send>): Promise<void> {
  const socket = await connect(route, "http/1.1");
  const resumed = new Condition();
  let isPaused = false;
  try {
    receiver.onStart({
      abort: (reason) => socket.destroy(reason),
      pause: () => (isPaused = true),
      resume: () => ((isPaused = false), resumed.notify()),
    });
    socket.write(
      Buffer.concat([Buffer.from(headOf(message, route.origin.host), "latin1"), Buffer.from(message.body ?? "")]),
    );
    const reader = new Reader(socket);
    let head = await readHead(reader);
    while (head.status < 200) head = await readHead(reader);
    receiver.onHead(head.status, head.headers);
    for await (const chunk of readBody(reader, head)) {
      receiver.onData(chunk);
      if (isPaused) await resumed.wait();
    }
    receiver.onEnd();
  } finally {
    socket.destroy();
  }
}

export const send: Send = (route, message, receiver) =>
  void converse(route, message, receiver).catch((error: unknown) => receiver.onError(error));
