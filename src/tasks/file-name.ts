import { isUtf8 } from "node:buffer";
import { headerToText } from "../extract/reply-facts.ts";
import type * as ContentDisposition from "content-disposition";
import { type Head, headerOf } from "../http/messages.ts";
import { lazy } from "../base/lazy.ts";

const library = lazy<typeof ContentDisposition>("content-disposition");

/** The name that a server gives its download. */
export function nameIn(head: Head): string | undefined {
  const header = headerOf(head, "content-disposition");
  const name = header && library().parse(headerToText(header)).parameters.filename;
  // Browsers undo escapes in a plain `filename` too, if they spell UTF-8.
  if (!name || /filename\*/i.test(header)) return name || undefined;
  return name.replaceAll(/(%[\da-f]{2})+/gi, (escapes) => {
    const bytes = Buffer.from(escapes.replaceAll("%", ""), "hex");
    return isUtf8(bytes) ? bytes.toString() : escapes;
  });
}
