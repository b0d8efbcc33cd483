// What each protocol's client is given, and how it answers.
import type { Head } from "./messages.ts";
import type { Protocol, Route } from "./route.ts";

export const MAX_HEADER_BYTES = 256 * 1024;

export interface Message {
  method: string;
  path: string;
  headers: Record<string, string>;
  body: string | Buffer | undefined;
}

export interface Flow {
  abort(reason: Error): void;
  pause(): void;
  resume(): void;
}

/** `onEnd` is called only for a body that is whole. Whatever follows it, or `onError`, is ignored. */
export interface Receiver {
  onStart(flow: Flow): void;
  onHead(status: number, headers: Head["headers"]): void;
  onData(chunk: Buffer): void;
  onEnd(): void;
  onError(error: unknown): void;
}

export type Send = (route: Route, message: Message, receiver: Receiver) => void;

/** The request is to be sent again at once, by this protocol. */
export class SendAgain extends Error {
  readonly protocol: Protocol;

  constructor(protocol: Protocol, cause = "the server turns down every version of HTTP") {
    super(cause);
    this.protocol = protocol;
  }
}
