// XPath 1.0's core function library, and `ends-with`, `lower-case` and Scrapy's `has-class` and `re:`, which people expect.
import { compilePattern, guarded } from "../../values/pattern.ts";
import { Element, Leaf } from "../tree/nodes.ts";
import { type Context, stringValue, toBoolean, toNumber, toString, type XNode, type XValue } from "./values.ts";

export interface XFunction {
  /** A letter an argument: s for string, n for number, b for boolean, x for node-set. An upper-case one may be left out. */
  takes: string;
  gives: "nodes" | "number" | "other";
  // oxlint-disable-next-line typescript/no-explicit-any -- `takes` states the types
  run(context: Context, ...values: any[]): XValue;
}

export const CONVERSIONS: Record<string, (value: XValue) => XValue> = { s: toString, n: toNumber, b: toBoolean };

const define = (takes: string, run: XFunction["run"], gives: XFunction["gives"] = "other"): XFunction => ({
  takes,
  gives,
  run,
});
const nameOf = (node: XNode | undefined): string => (node === undefined || node instanceof Leaf ? "" : node.name);
const characters = (text: string): string[] => Array.from(text);
const words = (text = ""): string[] => text.split(/[ \t\r\n]+/).filter(Boolean);

function inherited(node: XNode, name: string): string | undefined {
  let element: Element | null = node instanceof Element ? node : node.parent;
  while (element && element.attribute(name) === undefined) element = element.parent;
  return element?.attribute(name);
}

const MOST_PATTERNS = 1000;
const patterns = new Map<string, RegExp>();

export const FUNCTIONS: Record<string, XFunction> = {
  last: define("", ({ size }) => size, "number"),
  position: define("", ({ position }) => position, "number"),
  count: define("x", (_, nodes: XNode[]) => nodes.length, "number"),
  id: define(
    "s",
    ({ scope }, ids: string) => scope.tree.elements.filter((one) => words(ids).includes(one.attribute("id") ?? "")),
    "nodes",
  ),
  name: define("X", ({ node }, nodes: XNode[] = [node]) => nameOf(nodes[0])),
  "local-name": define("X", ({ node }, nodes: XNode[] = [node]) => nameOf(nodes[0]).replace(/^.*:/, "")),
  "namespace-uri": define("X", ({ node }, [first]: XNode[] = [node]) => {
    const prefix = /^(.*):/.exec(nameOf(first))?.[1];
    return (
      (first && (prefix || first instanceof Element) ? inherited(first, prefix ? `xmlns:${prefix}` : "xmlns") : "") ??
      ""
    );
  }),
  string: define("S", ({ node }, text: string = stringValue(node)) => text),
  concat: define(`ss${"S".repeat(98)}`, (_, ...texts: string[]) => texts.join("")),
  "starts-with": define("ss", (_, text: string, part: string) => text.startsWith(part)),
  "ends-with": define("ss", (_, text: string, part: string) => text.endsWith(part)),
  contains: define("ss", (_, text: string, part: string) => text.includes(part)),
  "substring-before": define("ss", (_, text: string, part: string) => text.slice(0, Math.max(0, text.indexOf(part)))),
  "substring-after": define("ss", (_, text: string, part: string) =>
    text.includes(part) ? text.slice(text.indexOf(part) + part.length) : "",
  ),
  substring: define("snN", (_, text: string, from: number, length?: number) => {
    const end = length === undefined ? Infinity : Math.round(from) + Math.round(length);
    return characters(text)
      .filter((__, index) => index + 1 >= Math.round(from) && index + 1 < end)
      .join("");
  }),
  "string-length": define("S", ({ node }, text: string = stringValue(node)) => characters(text).length, "number"),
  "normalize-space": define("S", ({ node }, text: string = stringValue(node)) => words(text).join(" ")),
  "lower-case": define("s", (_, text: string) => text.toLowerCase()),
  translate: define("sss", (_, text: string, from: string, to: string) => {
    const [sources, targets] = [characters(from), characters(to)];
    return characters(text)
      .map((char) => (sources.includes(char) ? (targets[sources.indexOf(char)] ?? "") : char))
      .join("");
  }),
  "has-class": define(
    "sSSS",
    ({ node }, ...names: string[]) =>
      node instanceof Element && names.every((name) => words(node.attribute("class")).includes(name)),
  ),
  "re:test": define("ssS", (_, text: string, source: string, flags: string = "") => {
    const pattern = patterns.getOrInsertComputed(`${flags} ${source}`, () =>
      compilePattern(source, flags.includes("i") ? "i" : ""),
    );
    if (patterns.size > MOST_PATTERNS) patterns.clear();
    return guarded(pattern, text, () => pattern.test(text));
  }),
  "re:replace": define("ssss", (_, text: string, source: string, flags: string, replacement: string) => {
    const pattern = compilePattern(source, flags.replaceAll(/[^gi]/g, ""));
    return guarded(pattern, text, () =>
      text.replace(pattern, replacement.replaceAll("$", "$$$$").replaceAll(/\\(\d)/g, "$$$1")),
    );
  }),
  boolean: define("b", (_, value: boolean) => value),
  not: define("b", (_, value: boolean) => !value),
  true: define("", () => true),
  false: define("", () => false),
  lang: define("s", ({ node }, language: string) =>
    `${inherited(node, "xml:lang") ?? inherited(node, "lang")}-`.toLowerCase().startsWith(`${language.toLowerCase()}-`),
  ),
  number: define("N", ({ node }, value: number = toNumber([node])) => value, "number"),
  sum: define("x", (_, nodes: XNode[]) => nodes.reduce((total, node) => total + toNumber([node]), 0), "number"),
  floor: define("n", (_, value: number) => Math.floor(value), "number"),
  ceiling: define("n", (_, value: number) => Math.ceil(value), "number"),
  round: define("n", (_, value: number) => Math.round(value), "number"),
};
