// Reads exports back with readers that are not ours.
import { gunzipSync } from "node:zlib";
import { DatabaseSync } from "node:sqlite";
import { DOMParser, onWarningStopParsing } from "@xmldom/xmldom";
import { parse as parseCsv } from "csv-parse/sync";
import { parseLines } from "./command.ts";

export const TEXT_FORMATS = ["json", "jsonl", "csv", "xml"];

const childrenOf = (node) => [...node.childNodes].filter((child) => child.nodeType === 1);

function fromXml(text) {
  const root = new DOMParser({
    onError: (level, message) => message.includes("replacement character") || onWarningStopParsing(),
    normalizeLineEndings: (source) => source.replaceAll(/\r\n?/g, "\n"),
  }).parseFromString(text, "text/xml").documentElement;
  const valueOf = (node) => {
    const children = childrenOf(node);
    if (children.length === 0) return node.textContent;
    return children[0].tagName === "value"
      ? children.map(valueOf)
      : Object.fromEntries(children.map((child) => [child.getAttribute("name") ?? child.tagName, valueOf(child)]));
  };
  return childrenOf(root).map(valueOf);
}

const READERS = {
  json: JSON.parse,
  jsonl: parseLines,
  csv: (text) => parseCsv(text, { bom: true, columns: true }),
  tsv: (text) => parseCsv(text, { bom: true, columns: true, delimiter: "\t" }),
  xml: fromXml,
};

export function readExport(shop, name) {
  const text = String(name.endsWith(".gz") ? gunzipSync(shop.bytes(name)) : shop.bytes(name));
  return READERS[name.replace(/\.gz$/, "").split(".").at(-1)](text);
}

export function rowsInSqlite(path, setUp = "") {
  const database = new DatabaseSync(path);
  database.exec(setUp);
  const hasTable = database.prepare("SELECT 1 FROM sqlite_schema WHERE name = 'items'").get();
  const rows = hasTable ? database.prepare("SELECT * FROM items").all() : [];
  database.close();
  return rows;
}
