// Requests and replies, between the browser's form and ours.
import { isUtf8 } from "node:buffer";
import type { Protocol } from "devtools-protocol";
import type { WebRequest } from "../../values/url.ts";
import { toList } from "../../values/value.ts";
import type { RawReply } from "../task.ts";

const NOT_PASSED_ON = /^(content-encoding|content-length|transfer-encoding|connection)$/;

export function requestOf({ url, method, headers, postDataEntries }: Protocol.Network.Request): WebRequest {
  const own = Object.entries(headers).map(([name, value]): [string, string] => [name.toLowerCase(), value]);
  const bytes =
    postDataEntries && Buffer.concat(postDataEntries.map((part) => Buffer.from(part.bytes ?? "", "base64")));
  const hasBase64Body = bytes && !isUtf8(bytes) ? true : undefined;
  return {
    url,
    method: method === "GET" ? undefined : method,
    headers: Object.fromEntries(own.filter(([name]) => name !== "accept-encoding")),
    body: bytes?.toString(hasBase64Body ? "base64" : "utf8"),
    hasBase64Body,
  };
}

export function fulfilmentOf(
  requestId: string,
  { status, headers, body }: RawReply,
): Protocol.Fetch.FulfillRequestRequest {
  const lines = Object.entries(headers).flatMap(([name, values]) =>
    NOT_PASSED_ON.test(name) ? [] : toList(values).map((value) => `${name}: ${value}`),
  );
  return {
    requestId,
    responseCode: status,
    responsePhrase: "OK",
    // A header's bytes need not be UTF-8.
    binaryResponseHeaders: Buffer.from(lines.join("\0") || "x-none: 0", "latin1").toString("base64"),
    body,
  };
}

/** A recording keeps no CORS headers. What it holds was let through when it was made. */
export function corsConsentTo({ headers = {} }: WebRequest): RawReply["headers"] {
  return {
    "access-control-allow-origin": headers.origin,
    "access-control-allow-credentials": "true",
    "access-control-allow-methods": headers["access-control-request-method"],
    "access-control-allow-headers": headers["access-control-request-headers"],
  };
}

/** Answers for every image. An error would make pages put their own placeholder in its place. */
export const BLANK_IMAGE: RawReply = {
  status: 200,
  headers: { "content-type": "image/gif", "access-control-allow-origin": "*" },
  body: "R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7",
};
