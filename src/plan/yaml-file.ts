// One YAML file: its data, and where in its text each value stands.
import { readFileSync, statSync } from "node:fs";
import { decodeBuffer } from "encoding-sniffer";
import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  type Node,
  type Pair,
  parseDocument,
  visit,
  type YAMLError,
} from "yaml";
import type { Path } from "../schema/place.ts";
import { cannot, messageOf } from "../base/problem.ts";
import { formatCount, formatSize } from "../values/units.ts";
import type { Value } from "../values/value.ts";
import { CrawlFileError, type Diagnostic, unplaced } from "./diagnostic.ts";

export const MAX_FILE_BYTES = 4 * 1024 ** 2;
export const MAX_VALUES = 200_000;
export const MAX_DEPTH = 64;

export interface Found {
  /** How many steps of the path the file has. */
  depth: number;
  key?: Node | undefined;
  value?: Node | undefined;
}

const QUOTE_IT = 'Put the whole value in quotes: "…".';

function reword({ code, message }: YAMLError, line: string): [message: string, fix?: string] {
  if (/call stack/.test(message)) return [TOO_MUCH];
  if (/(:|-) +\{\{/.test(line)) return ["YAML reads a value that starts with {{ as a table.", QUOTE_IT];
  if (line.startsWith("```")) return ["This line is a Markdown fence, not YAML.", "Remove it."];
  if (code === "TAB_AS_INDENT" || /^ *\t/.test(line))
    return ["YAML does not allow tabs for indenting.", "Indent with spaces."];
  if (code === "DUPLICATE_KEY") return ["This key is there twice.", "Remove one, or join them."];
  if (code === "MULTIPLE_DOCS") return ["A crawl file is one YAML document, but another starts here."];
  if (/(:|-) +[@*%`>[&!]/.test(line) && !line.includes(", "))
    return [`YAML gives a meaning of its own to the first character of this value.`, QUOTE_IT];
  if (code === "BAD_DQ_ESCAPE")
    return ["In double quotes, YAML reads \\ as the start of an escape.", "Use single quotes around a pattern."];
  if (code === "BLOCK_AS_IMPLICIT_KEY" && /: .*: /.test(line))
    return ['YAML reads ": " inside a value as the start of a table.', QUOTE_IT];
  const isIndent = code === "BAD_INDENT" || code === "BLOCK_AS_IMPLICIT_KEY" || code === "MULTILINE_IMPLICIT_KEY";
  return [
    `This is not valid YAML: ${message.charAt(0).toLowerCase()}${message.slice(1)}.`,
    isIndent ? "Check how this line and the next are indented, and that each key has a colon and a space." : undefined,
  ];
}

/** An alias is a reference until something copies it, so the size is counted before anything does. */
export function isWithinLimits(data: unknown): boolean {
  let count = 0;
  const fits = (value: unknown, depth: number): boolean =>
    ++count <= MAX_VALUES &&
    depth <= MAX_DEPTH &&
    (typeof value !== "object" || value === null || Object.values(value).every((member) => fits(member, depth + 1)));
  return fits(data, 0);
}

export const TOO_MUCH = `This holds more than ${formatCount(MAX_VALUES)} values with its aliases written out, or nests more than ${MAX_DEPTH} deep.`;

function readText(path: string): string {
  try {
    if (statSync(path).size > MAX_FILE_BYTES)
      throw new Error(`it is larger than ${formatSize(MAX_FILE_BYTES)}; a long list of URLs goes in start's file`);
    // Web pages and word processors put no-break spaces in pasted indents, and after keys.
    return decodeBuffer(readFileSync(path), { defaultEncoding: "utf-8", maxBytes: 3 })
      .replaceAll(/\r\n?/g, "\n")
      .replaceAll(/^[ \u00a0-]*(?:\w[\w-]*:[ \u00a0]+)?/gm, (lead) => lead.replaceAll("\u00a0", " "));
  } catch (error) {
    throw new CrawlFileError([unplaced(path, cannot("read it", error).message)]);
  }
}

export class YamlFile {
  readonly path: string;
  readonly text: string;
  readonly document: Document.Parsed;
  readonly data: Value;
  private readonly lines = new LineCounter();

  /** Throws a CrawlFileError if it is not YAML. */
  constructor(path: string) {
    this.path = path;
    this.text = readText(path);
    this.document = parseDocument(this.text, {
      merge: true,
      prettyErrors: false,
      lineCounter: this.lines,
      logLevel: "silent",
    });
    const errors = this.syntaxErrors();
    if (errors.length > 0) throw new CrawlFileError(errors);
    // A key is text as written: in a `map`, True and 1.0 are what the page says.
    visit(this.document, {
      Pair(_, { key }) {
        if (isScalar(key) && typeof key.value !== "symbol" && key.source) key.value = key.source;
      },
    });
    try {
      this.data = this.document.toJS({ maxAliasCount: 10_000 }) as Value;
    } catch (error) {
      throw new CrawlFileError([
        this.diagnose(0, 1, /alias count|call stack/.test(messageOf(error)) ? TOO_MUCH : `${messageOf(error)}.`),
      ]);
    }
    if (!isWithinLimits(this.data)) throw new CrawlFileError([this.diagnose(0, 1, TOO_MUCH)]);
  }

  lineAt(offset: number): string {
    const { line } = this.lines.linePos(offset);
    return this.text.slice(this.lines.lineStarts[line - 1], this.lines.lineStarts[line]).replace(/\n$/, "");
  }

  diagnose(start: number, end: number, message: string, fix?: string): Diagnostic {
    const { line, col: column } = this.lines.linePos(start);
    const text = this.lineAt(start);
    return {
      file: this.path,
      line: Math.max(line, 1),
      column,
      length: Math.max(1, Math.min(end - start, text.trimEnd().length - column + 1)),
      message,
      fix,
      text,
    };
  }

  /** Follows a path as far as the file has it, through aliases and merge keys. */
  find(path: Path): Found {
    const found: Found = { depth: 0, value: this.document.contents ?? undefined };
    for (const step of path) {
      const parent = this.resolve(found.value);
      const pair = this.pairIn(parent, String(step));
      const value = isSeq(parent) ? parent.items[Number(step)] : pair?.value;
      if (!pair && !isNode(value)) break;
      Object.assign(found, { depth: found.depth + 1, key: pair?.key, value: isNode(value) ? value : undefined });
    }
    return found;
  }

  private resolve(node: unknown): unknown {
    return isAlias(node) ? node.resolve(this.document) : node;
  }

  private pairIn(map: unknown, name: string): Pair | undefined {
    if (!isMap(map)) return undefined;
    const nameOf = ({ key }: Pair): string | undefined =>
      isScalar(key) ? (typeof key.value === "symbol" ? "<<" : String(key.value)) : undefined;
    const own = map.items.find((pair) => nameOf(pair) === name);
    const merged = own ? undefined : this.resolve(map.items.find((pair) => nameOf(pair) === "<<")?.value);
    return (
      own ??
      (isSeq(merged) ? merged.items : merged ? [merged] : [])
        .map((source) => this.pairIn(this.resolve(source), name))
        .find(Boolean)
    );
  }

  private syntaxErrors(): Diagnostic[] {
    const garbled = this.text.indexOf("\ufffd");
    if (
      garbled >= 0 &&
      this.lineAt(garbled)
        .slice(0, this.lines.linePos(garbled).col)
        .search(/(^| )#/) < 0
    ) {
      return [this.diagnose(garbled, garbled + 1, "This file is not in UTF-8.", "Save it as UTF-8.")];
    }
    // One slip makes the parser stumble over the lines after it too, so only the first of a run is told.
    let lastLine = -Infinity;
    const errors = this.document.errors.flatMap((error) => {
      const one = this.diagnose(...error.pos, ...reword(error, this.lineAt(error.pos[0])));
      const follows = one.line - lastLine <= 2;
      lastLine = one.line;
      return follows ? [] : [one];
    });
    if (errors.length > 0 || !/(^|[\s[,])\*/.test(this.text)) return errors;
    visit(this.document, {
      Alias: (_, alias) => {
        const [start = 0, end = 0] = alias.range ?? [];
        if (!this.text.slice(0, start).includes(`&${alias.source}`))
          errors.push(
            this.diagnose(
              start,
              end,
              `There is no anchor &${alias.source} before this.`,
              "If it is a selector, put it in quotes.",
            ),
          );
      },
    });
    return errors;
  }
}
