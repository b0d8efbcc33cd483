// Compares our trees with parse5's, as text.
import * as fc from "fast-check";
import { parse } from "parse5";
import { parseFast } from "../../src/document/tree/fast-parser.ts";
import { Element, nodeBefore, walk } from "../../src/document/tree/nodes.ts";
import { parseStandard } from "../../src/document/tree/standard-parser.ts";
import { Tree } from "../../src/document/tree/tree.ts";

const lower = (name) => name.replaceAll(/[A-Z]/g, (letter) => letter.toLowerCase());

function theirs(node) {
  if (node.nodeName === "#text") return JSON.stringify(node.value);
  if (node.nodeName === "#comment") return `<!--${node.data}-->`;
  if (node.nodeName === "#documentType") return "";
  const attributes = (node.attrs ?? []).map(({ prefix, name, value }) => [
    lower(prefix ? `${prefix}:${name}` : name),
    value,
  ]);
  return describe(lower(node.tagName ?? ""), attributes, (node.content ?? node).childNodes.map(theirs));
}

function ours(node) {
  if (!(node instanceof Element)) return node.isText ? JSON.stringify(node.data) : `<!--${node.data}-->`;
  return describe(node.name, [...node.attributes], node.children.map(ours));
}

function describe(name, attributes, children) {
  const sorted = attributes.map((pair) => JSON.stringify(pair)).toSorted();
  return `<${name}${sorted.join("")}>${children.join("")}</>`;
}

/** Selectors go by the rows' order and by the last row of each name, not by the links between rows. */
function hasElementsInOrder(tree) {
  const walked = [];
  walk(tree.root, (node) => node instanceof Element && walked.push(node) && node.name !== "template");
  const named = (name) =>
    walked.filter((element) => element.name === name).length === tree.between(0, tree.end, name).length;
  const isLinked = (element) =>
    element.children.every((child, at, all) => child.parent === element && nodeBefore(child) === (all[at - 1] ?? null));
  return (
    tree.elements.every((element, at) => element === walked[at] && isLinked(element)) &&
    ["a", "b", "p", "span"].every(named)
  );
}

/** Whether the fast parser took the page, and both trees if ours is wrong. */
export function compareTrees(html) {
  const fast = parseFast(html);
  const actual = ours((fast instanceof Tree ? fast : parseStandard(html)).root);
  const isInOrder = !(fast instanceof Tree) || hasElementsInOrder(fast);
  // The next case then builds on used memory, as pages do.
  if (fast instanceof Tree) fast.release();
  const expected = theirs(parse(html, { scriptingEnabled: false }));
  return {
    fellBack: fast instanceof Tree ? undefined : fast.reason,
    wrong: actual === expected && isInOrder ? undefined : { actual, expected },
  };
}

const NAMES =
  `a a a b b i font nobr p p div div span span li ul ol dd dt dl h1 h2 pre form button table table tbody thead tr tr td td
  th caption colgroup col select option optgroup svg g image foreignObject title desc math mi script style textarea iframe noscript template html head
  body br hr img input meta link base object ruby rt dialog search section x-y DIV Td noframes`.split(/\s+/);
const ATTRIBUTES = [
  "",
  "",
  "",
  "",
  " id=a",
  ' class="b c" CLASS=d',
  " href='?a=1&copy=2&amp;b'",
  " type=hidden",
  "/",
  ' a="x>y"b',
  " xlink:href=u",
  " a = 'b\r\n' =c d=e=\"f>\" / g=/",
  " a/b=/ ",
  " dataÉ=é&eacute;",
];
const TEXTS = [
  "x",
  " ",
  "\n",
  "\r\n",
  " y ",
  "&amp;",
  "&lt",
  "&#10;",
  "&am",
  "p;",
  "a < b",
  "<!-- c -->",
  "<!-->",
  "<!--a--!>",
  "<?pi?>",
  "</>",
  "</ x>",
  "<!doctype html>",
  "<![if x]>",
  "<!--",
  "-->",
  "<&",
  "\r",
  "<!--->",
  "<![CDATA[x]]>",
  "</p a='>'>",
  "</script",
  "<script ",
  "&nbsp;",
  "é",
];

const name = fc.constantFrom(...NAMES);
const text = fc.constantFrom(...TEXTS);
const startTag = fc.tuple(name, fc.constantFrom(...ATTRIBUTES));
const token = fc.oneof(
  startTag.map(([tag, rest]) => `<${tag}${rest}>`),
  name.map((tag) => `</${tag}>`),
  text,
);

const { nested } = fc.letrec((tie) => ({
  nested: fc.oneof(
    { maxDepth: 4 },
    text,
    {
      weight: 4,
      arbitrary: fc
        .tuple(startTag, fc.array(tie("nested"), { maxLength: 3 }))
        .map(([[tag, rest], inner]) => `<${tag}${rest}>${inner.join("")}</${tag}>`),
    },
    token,
  ),
}));

const opening = fc.constantFrom(
  "",
  "",
  "<!DOCTYPE html>",
  "<body>",
  "<table><tr><td>",
  "<table>",
  "<p>",
  "<ul><li>",
  "<svg>",
  "<p><b><svg><a><foreignObject>",
  "<table><td><svg><desc>",
  "<select>",
  "<head><noscript>",
);

const FORMATTING_SOUP = [
  "x",
  ..."a b i p div span li h1 form table td".split(" ").flatMap((tag) => [`<${tag} c=${tag}>`, `</${tag}>`]),
];
const misnested = fc.array(fc.constantFrom(...FORMATTING_SOUP), { maxLength: 16, size: "max" });

/** Tag soup, and mostly well-nested markup with strays in it. */
export const markup = fc
  .tuple(
    opening,
    fc.oneof(fc.array(token, { maxLength: 14, size: "max" }), fc.array(nested, { maxLength: 3 }), misnested),
  )
  .map(([start, parts]) => start + parts.join(""));
