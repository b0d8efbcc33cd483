// A reply's encoding, as a browser tells it.
import { TextDecoder } from "@exodus/bytes/encoding.js";
import { ResultType, Sniffer } from "encoding-sniffer/sniffer";
import { Problem } from "../base/problem.ts";

export interface Body {
  /** Text if a browser has decoded it already. */
  content: Buffer | string;
  contentType: string;
  forcedEncoding?: string | undefined;
}

/** Browsers look at the first of these many bytes, but start again if they meet a `meta` later in the head. */
const [USUAL_BYTES, MOST_BYTES] = [1024, 65_536];
const FIRST_BYTES = 64;
const OTHER_CHARSET = /charset\s*=(?!\s*["']?utf-8)/i;

export function encodingOf({ content, contentType, forcedEncoding }: Body, isJson: boolean): string {
  if (typeof content === "string") return forcedEncoding ?? "utf-8";
  const sniffer = new Sniffer({
    defaultEncoding: "utf-8",
    maxBytes: MOST_BYTES,
    userEncoding: forcedEncoding,
    transportLayerEncodingLabel: /charset\s*=\s*["']?([\w:.-]+)/i.exec(contentType)?.[1],
  });
  sniffer.write(content.subarray(0, 3));
  // The sniffer is slow, and reads on where nothing can change its answer.
  const end = isJson ? 0 : Math.min(content.length, MOST_BYTES);
  for (let at = 3, to = FIRST_BYTES; at < end && sniffer.resultType >= ResultType.XML_ENCODING; at = to, to *= 2) {
    if (at === USUAL_BYTES && sniffer.encoding === "UTF-8" && !OTHER_CHARSET.test(content.toString("latin1", 0, end)))
      break;
    sniffer.write(content.subarray(at, to));
  }
  if (sniffer.encoding === "replacement") throw new Problem("the page is in an encoding that browsers refuse to read");
  return sniffer.encoding;
}

export function decode(body: Body, isJson = false, encoding = encodingOf(body, isJson)): string {
  return typeof body.content === "string" ? body.content : new TextDecoder(encoding).decode(body.content);
}
