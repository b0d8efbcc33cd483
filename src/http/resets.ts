// undici takes an HTTP/2 stream that is reset in mid-body for one that has ended well. This makes it an error.
import { subscribe } from "node:diagnostics_channel";
import type { ClientHttp2Session } from "node:http2";
import { once } from "../base/lazy.ts";

function guard(session: ClientHttp2Session): void {
  const request = session.request.bind(session);
  session.request = (...parts) => {
    const stream = request(...parts);
    return stream.prependOnceListener("end", () => {
      if (stream.rstCode && stream.listenerCount("error") > 0) stream.emit("error", new Error("the stream was reset"));
    });
  };
}

export const noticeResets = once(() =>
  subscribe("undici:client:connected", (message) => {
    const { socket } = message as { socket: Record<symbol, ClientHttp2Session | undefined> };
    const key = Object.getOwnPropertySymbols(socket).find(({ description }) => description === "http2Session");
    if (key && socket[key]) guard(socket[key]);
  }),
);
