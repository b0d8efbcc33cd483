// The DevTools protocol over a pair of pipes: JSON messages, each ended by a zero byte.
import type { Readable, Writable } from "node:stream";
import type { ProtocolMapping } from "devtools-protocol/types/protocol-mapping.d.ts";

type Commands = ProtocolMapping.Commands;
type Events = ProtocolMapping.Events;
export type Listeners = { [E in keyof Events]?: (...event: Events[E]) => void };

interface Message {
  id?: number;
  sessionId?: string;
  method?: keyof Events;
  params?: never;
  result?: never;
  error?: { message: string };
}

export class DevTools {
  isOpen = true;
  /** By session. */
  readonly listeners = new Map<string, Listeners>();
  private readonly output: Writable;
  private readonly calls = new Map<number, { session?: string | undefined; settle(reply: Message): void }>();
  private lastId = 0;

  constructor(output: Writable, input: Readable) {
    this.output = output.on("error", () => undefined);
    let start = "";
    input.setEncoding("utf8").on("data", (chunk: string) => {
      const [first, ...others] = chunk.split("\0");
      start += first;
      for (const other of others) {
        this.receive(JSON.parse(start) as Message);
        start = other;
      }
    });
    input
      .on("error", () => undefined)
      .on("close", () => {
        this.isOpen = false;
        for (const call of this.calls.values()) call.settle({ error: { message: "it has stopped" } });
      });
  }

  send<C extends keyof Commands>(
    sessionId: string | undefined,
    method: C,
    params?: Commands[C]["paramsType"][0],
  ): Promise<Commands[C]["returnType"]> {
    return new Promise((resolve, reject) => {
      const id = ++this.lastId;
      const settle = ({ error, result }: Message): void => {
        this.calls.delete(id);
        if (error) reject(new Error(error.message));
        else resolve(result);
      };
      if (!this.isOpen) return settle({ error: { message: "it has stopped" } });
      this.calls.set(id, { session: sessionId, settle });
      this.output.write(`${JSON.stringify({ id, sessionId, method, params })}\0`);
    });
  }

  /** A tab that has hung or crashed answers nothing. */
  forget(session: string, reason: string): void {
    this.listeners.delete(session);
    for (const call of this.calls.values()) if (call.session === session) call.settle({ error: { message: reason } });
  }

  private receive(message: Message): void {
    const { id, method, sessionId = "", params } = message;
    if (id !== undefined) this.calls.get(id)?.settle(message);
    else if (method) this.listeners.get(sessionId)?.[method]?.(params as never);
  }
}
