// Makes scraped text a file name that is valid on Linux, macOS and Windows, and that stays in its folder.
import sanitize from "sanitize-filename";
import { hex } from "../base/hash.ts";

/** File systems allow 255; this leaves room for a hash or two and an ending. */
const MAX_NAME_BYTES = 200;

function splitEnding(name: string): [stem: string, ending: string] {
  const ending = /\.[a-z\d]{1,8}$/i.exec(name)?.[0] ?? "";
  return [name.slice(0, name.length - ending.length), ending];
}

export function withHash(path: string, of: string): string {
  const [stem, ending] = splitEnding(path);
  return `${stem}-${hex("sha1", of).slice(0, 8)}${ending}`;
}

/** A name that had to change gets a short hash, so that different texts stay different names. */
export function safeName(text: string): string {
  const [stem, ending] = splitEnding(text);
  const visible = stem.toWellFormed().replaceAll(/^[. ]|[\u202a-\u202e\u2066-\u2069\x7f]/g, "_");
  const { read } = new TextEncoder().encodeInto(visible, new Uint8Array(MAX_NAME_BYTES));
  const safe = (sanitize(visible.slice(0, read), { replacement: "_" }) || "_") + ending;
  return safe === text ? text : withHash(safe, text);
}

/** Joins a template's own text with what it inserts. Only the template's own slashes make folders. */
export function safePath(literals: string[], inserted: string[]): string {
  const names = [""];
  literals.forEach((literal, index) => {
    const [first = "", ...more] = literal.split("/");
    names.push(`${names.pop()}${first}`, ...more);
    names.push(`${names.pop()}${inserted[index] ?? ""}`);
  });
  return names.map(safeName).join("/");
}
