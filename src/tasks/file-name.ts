import type * as ContentDisposition from "content-disposition";
import { type Head, headerOf } from "../http/messages.ts";
import { lazy } from "../base/lazy.ts";

const library = lazy<typeof ContentDisposition>("content-disposition");

/** The name that a server gives its download. */
export function nameIn(head: Head): string | undefined {
  const header = headerOf(head, "content-disposition");
  return header ? library().parse(Buffer.from(header, "latin1").toString()).parameters.filename : undefined;
}
