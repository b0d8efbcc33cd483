// A reply's headers and cookies, as expressions and page code see them.
import { isUtf8 } from "node:buffer";
import { TextDecoder } from "@exodus/bytes/encoding.js";
import { type Item, toList, toText } from "../values/value.ts";

type RawHeaders = Record<string, string | string[] | undefined>;

/** A header holds a character a byte. */
export function headerToText(value: string): string {
  const bytes = Buffer.from(value, "latin1");
  return isUtf8(bytes) ? bytes.toString() : new TextDecoder("windows-1252").decode(bytes);
}

export function headersOf(headers: RawHeaders): Record<string, string> {
  return Object.fromEntries(
    Object.entries(headers).map(([name, value]) => [name, headerToText(toList(value).join(", "))]),
  );
}

/** What was sent with the request, and then what the reply has set. */
export function cookiesOf(sent: string | undefined, headers: RawHeaders): Record<string, string> {
  const pairs = [
    ...(sent?.split(";") ?? []),
    ...toList(headers["set-cookie"]).map((line) => line.split(";", 1)[0] ?? ""),
  ];
  const cookies = new Map(
    pairs.map((pair) => {
      const [name = "", ...value] = headerToText(pair).split("=");
      return [name.trim(), value.join("=").trim()];
    }),
  );
  return Object.fromEntries([...cookies].filter(([, value]) => value !== ""));
}

/** For `paginate.header`. A Link header is read by RFC 8288. */
export function nextUrlsIn(headers: Item = {}, name: string): string[] {
  const value = toText(headers[name.toLowerCase()]);
  if (name.toLowerCase() !== "link") return [value];
  return Array.from(value.matchAll(/<([^<>]*)>((?:"[^"]*"|[^",<])*)/g)).flatMap(([, url = "", parameters = ""]) => {
    const relation = Array.from(parameters.matchAll(/;\s*([\w*-]+)\s*=\s*(?:"([^"]*)"|([^\s;]*))/g)).find(
      ([, key]) => key?.toLowerCase() === "rel",
    );
    return /(^|[\s'])next($|[\s'])/i.test(relation?.[2] ?? relation?.[3] ?? "") ? url : [];
  });
}
