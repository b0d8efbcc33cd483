// Turns mended selectors into edits of the files that hold them. Every other byte stays as it is.
import { readFileSync } from "node:fs";
import { getEncoding } from "encoding-sniffer";
import iconv from "iconv-lite";
import { isAlias, isMap, isNode, isScalar, type Node, parse, type YAMLMap } from "yaml";
import { inlineYaml } from "../plan/inline-yaml.ts";
import type { YamlFile } from "../plan/yaml-file.ts";
import type { Path } from "../schema/place.ts";
import { isTable, toText, type Value } from "../values/value.ts";
import { type Source, SOURCE_KEYS } from "./verdict.ts";

/** A stretch of a file's text, and what takes its place. */
export interface Edit {
  file: YamlFile;
  start: number;
  end: number;
  text: string;
}

function replacing(file: YamlFile, node: Node, value: unknown): Edit {
  const [start = 0, end = 0] = node.range ?? [];
  const written = file.text.slice(start, end).trimEnd();
  // A list with a line for each member may start at its key's own indent, where a value may not.
  return { file, start, end: start + written.length, text: (written.startsWith("-") ? "  " : "") + inlineYaml(value) };
}

function editsInTable(file: YamlFile, table: YAMLMap, source: Source): Edit[] | undefined {
  const pairs = table.items.flatMap(({ key, value }) => {
    const name = SOURCE_KEYS.find((one) => isScalar(key) && key.value === one);
    return name && isScalar(key) && isNode(value) ? { name, key, value } : [];
  });
  const [first] = pairs;
  if (!first) return undefined;
  const startOf = ({ key }: typeof first): number => key.range?.[0] ?? 0;
  const between = table.flow
    ? ", "
    : `\n${" ".repeat(startOf(first) - file.text.lastIndexOf("\n", startOf(first)) - 1)}`;
  const added = Object.entries(source)
    .filter(([name]) => !pairs.some((pair) => pair.name === name))
    .map(([name, value]) => `${name}: ${inlineYaml(value)}`);
  const edits = pairs.flatMap((pair): Edit[] => {
    const edit = replacing(file, pair.value, source[pair.name] ?? null);
    if (source[pair.name] !== undefined)
      return toText(pair.value.toJSON() as Value) === toText(source[pair.name]) ? [] : [edit];
    if (added.length > 0) return [{ ...edit, start: startOf(pair), text: added.splice(0).join(between) }];
    const isFirstKey = table.items[0]?.key === pair.key;
    const [before, after] = [
      /,?\s*$/.exec(file.text.slice(0, startOf(pair)).slice(-200))?.[0] ?? "",
      /^,?\s*/.exec(file.text.slice(edit.end))?.[0] ?? "",
    ];
    return [
      {
        file,
        start: startOf(pair) - (isFirstKey ? 0 : before.length),
        end: edit.end + (isFirstKey ? after.length : 0),
        text: "",
      },
    ];
  });
  const { end } = replacing(file, first.value, null);
  const at = table.flow ? end : end + (/^.*/.exec(file.text.slice(end))?.[0].length ?? 0);
  return added.length > 0 ? [...edits, { file, start: at, end: at, text: between + added.join(between) }] : edits;
}

/** `files` are the crawl file and those that it extends. Gives nothing if no selector is written there. */
export function editsFor(files: YamlFile[], path: Path, source: Source): Edit[] | undefined {
  for (const file of files) {
    const { depth, value } = file.find(path);
    if (depth < path.length || !value) continue;
    const node = isAlias(value) ? value.resolve(file.document) : value;
    const isShort = Object.keys(source).join() === "select";
    const edits = isMap(node)
      ? editsInTable(file, node, source)
      : [replacing(file, value, isShort ? source.select : source)];
    if (edits) return edits;
  }
  return undefined;
}

/** Two places that share an anchor ask for the same edit. */
function inOrder(edits: Edit[]): Edit[] {
  return [...new Map(edits.map((edit) => [`${edit.start} ${edit.end}`, edit])).values()].toSorted(
    (a, b) => b.start - a.start || b.end - a.end,
  );
}

export function editedText(file: YamlFile, edits: Edit[]): string {
  return inOrder(edits).reduce(
    (text, { start, end, text: own }) => text.slice(0, start) + own + text.slice(end),
    file.text,
  );
}

/** The paths of the values that these edits change. Through an anchor, that may be more than was meant. */
export function changedPaths(file: YamlFile, edits: Edit[]): string[] {
  const differences = (a: unknown, b: unknown, path: string): string[] => {
    if (JSON.stringify(a) === JSON.stringify(b)) return [];
    const areAlike = (isTable(a) && isTable(b)) || (Array.isArray(a) && Array.isArray(b));
    if (!areAlike) return [path];
    return [...new Set([...Object.keys(a), ...Object.keys(b)])].flatMap((key) =>
      differences((a as Record<string, unknown>)[key], (b as Record<string, unknown>)[key], `${path}${key}.`),
    );
  };
  return differences(parse(file.text, { merge: true }), parse(editedText(file, edits), { merge: true }), "");
}

/** In the file's own encoding, with its own mark and line ends. */
export function editedBytes(file: YamlFile, edits: Edit[]): Uint8Array {
  const bytes = readFileSync(file.path);
  const encoding = getEncoding(bytes, { defaultEncoding: "utf-8", maxBytes: 3 });
  const raw = iconv.decode(bytes, encoding, { stripBOM: false });
  const [lineEnd = "\n"] = /\r\n?|\n/.exec(raw) ?? [];
  // The text that was parsed has no mark, and one character for each line end.
  const offsets = Array.from(raw.matchAll(/\r\n|[^]|$/g), ({ index }) => index).slice(raw.startsWith("\ufeff") ? 1 : 0);
  const edited = inOrder(edits).reduce(
    (text, { start, end, text: own }) =>
      text.slice(0, offsets[start]) + own.replaceAll("\n", lineEnd) + text.slice(offsets[end]),
    raw,
  );
  return iconv.encode(edited, encoding, { addBOM: false });
}
