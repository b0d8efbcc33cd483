// The standard's insertion modes for tables. Content that a browser would move out of the table is not supported.
import { giveUp, type OpenElements } from "./open-elements.ts";
import * as T from "./tags.ts";

const IN_TABLE = T.TABLE_PART | T.TABLE_FRAME;

function closeCell(open: OpenElements): void {
  const part = open.nearest(IN_TABLE);
  if (part && part.traits & T.MARKER) open.popThrough(part);
}

function isSection(name: string): boolean {
  return name === "tbody" || name === "thead" || name === "tfoot";
}

export function startTablePart(open: OpenElements, tag: T.Tag): void {
  if (open.templates > 0 && !open.find("table", 0, "template")) giveUp("a part of a table in a template");
  if (!open.nearest(IN_TABLE)) return;
  closeCell(open);
  const isCell = tag.name === "td" || tag.name === "th";
  const inSection = isCell || tag.name === "tr";
  const mayHold = (name: string): boolean =>
    name === "table" ||
    (isCell && name === "tr") ||
    (inSection && isSection(name)) ||
    (tag.name === "col" && name === "colgroup");
  while (!mayHold(open.current.name)) open.pop();
  if (open.current.name === "table" && (inSection || tag.name === "col")) open.imply(inSection ? "tbody" : "colgroup");
  if (isCell && open.current.name !== "tr") open.imply("tr");
  if (tag.name === "col") open.insert(tag);
  else open.push(tag);
}

/** Any other start tag that stands directly in a table, a section or a row. */
export function startInTableFrame(open: OpenElements, tag: T.Tag): void {
  if (open.current.name === "colgroup") open.pop();
  if (tag.name === "script" || tag.name === "style") open.push(tag);
  else if (tag.name === "input" && open.attributes.get("type")?.toLowerCase() === "hidden") open.insert(tag);
  else if (tag.name === "form" && open.templates === 0) open.form ??= open.insert(tag);
  else giveUp("stray table content");
}

export function endTablePart(open: OpenElements, { name }: T.Tag): void {
  if (open.current.name === "colgroup" && name !== "col" && name !== "colgroup") open.pop();
  const part = open.find(name, 0, "table", "template");
  // parse5 closes the row here, though the standard does not. A page must not get two trees.
  if (!part && isSection(name) && open.find("tr", 0, "table")) giveUp("a stray end of a table section");
  if (!part) return;
  if (!(part.traits & T.MARKER)) closeCell(open);
  open.popThrough(part);
}
