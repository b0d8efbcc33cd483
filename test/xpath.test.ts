// Our XPath evaluator against the xpath package's, on generated documents and paths.
import { DOMParser } from "@xmldom/xmldom";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import xpath from "xpath";
import { findAll } from "../src/document/selectors/match.ts";
import { Element } from "../src/document/tree/nodes.ts";
import { parseHtml } from "../src/document/tree/parse.ts";
import { parseXml } from "../src/document/tree/standard-parser.ts";
import { compileXPath } from "../src/document/xpath/compile.ts";

const { element } = fc.letrec((tie) => ({
  element: fc
    .tuple(
      fc.constantFrom("a", "b", "c"),
      fc.constantFrom("", ' k="1"', ' k="2" j="x y"'),
      fc.array(tie("node"), { maxLength: 4 }),
    )
    .map(([name, rest, inner]) => `<${name} id="#"${rest}>${inner.join("")}</${name}>`),
  node: fc.oneof({ maxDepth: 4 }, fc.constantFrom("1", "2", " x ", "<!--n-->"), {
    weight: 3,
    arbitrary: tie("element"),
  }),
}));
const document = element.map((xml) => xml.split("#").reduce((numbered, part, index) => `${numbered}${index}${part}`));

const predicate = fc.constantFrom(
  "",
  "",
  "",
  "[1]",
  "[2]",
  "[last()]",
  "[position() > 1]",
  "[@k]",
  "[@k = 1]",
  "[@k != '2']",
  "[b]",
  "[not(c)]",
  "[. = '1']",
  "[count(*) > 1]",
  "[contains(@j, 'x')]",
  "[@k][1]",
  "[1][@k]",
  "[normalize-space() = 'x' or a]",
  "[.//c/@k >= ../@k]",
);
const axis = fc.constantFrom(
  "",
  "",
  "",
  "descendant::",
  "ancestor::",
  "ancestor-or-self::",
  "parent::",
  "self::",
  "following-sibling::",
  "preceding-sibling::",
);
const step = fc
  .tuple(fc.constantFrom("/", "//"), axis, fc.constantFrom("a", "b", "c", "*"), predicate)
  .map((parts) => parts.join(""));
const path = fc
  .tuple(
    fc.array(step, { minLength: 1, maxLength: 3 }),
    fc.constantFrom("", "", "/text()", "//text()", "/@k", "/@*", "/comment()"),
  )
  .map(([steps, end]) => steps.join("") + end);
const expression = fc.oneof(
  { weight: 3, arbitrary: path },
  fc.tuple(path, path).map(([one, other]) => `(${one} | ${other})[position() < 4]`),
  fc
    .tuple(
      fc.constantFrom(
        "count(%)",
        "string(%)",
        "name(%)",
        "sum(%/../@k) * -2 mod 5",
        "substring(%, 2, 3)",
        "translate(%, '12', 'z')",
        "string-length(%)",
        "% = 2",
      ),
      path,
    )
    .map(([form, inner]) => form.replace("%", inner)),
);

const ours = (source, xml) =>
  findAll(compileXPath(source).search, parseXml(xml).root).map((match) =>
    match instanceof Element ? `#${match.attribute("id")}` : String(match),
  );

test("it agrees with the xpath package", async () => {
  let matched = 0;
  const property = fc.property(document, expression, (xml, source) => {
    const result = xpath.select(source, new DOMParser().parseFromString(xml, "text/xml"));
    const theirs = Array.isArray(result)
      ? result.map((node) => (node.nodeType === 1 ? `#${node.getAttribute("id")}` : node.nodeValue))
      : [String(result)].filter(Boolean);
    expect(ours(source, xml)).toEqual(theirs);
    if (theirs.length > 0) matched++;
  });
  await fc.assert(property, { numRuns: 3000 });
  expect(matched).toBeGreaterThan(500);
});

// The package strays from the standard on these two axes, so their results are stated.
test("following and preceding leave out descendants and ancestors", () => {
  const xml = '<a id="1"><b id="2"><c id="3"/></b><b id="4"><c id="5"/></b><b id="6"><c id="7"/></b></a>';
  expect(ours("//b[2]/following::*", xml)).toEqual(["#6", "#7"]);
  expect(ours("//b[2]/c/preceding::*", xml)).toEqual(["#2", "#3"]);
  expect(ours("//b[3]/preceding::*[1]", xml)).toEqual(["#5"]);
});

test("what stands beside head and body keeps its place, although their content goes on after it", () => {
  const html = "<head></head><!--1--><title>t</title><body>a</body><!--2--></html><!--4--><p>b</p></body><!--3-->";
  const { search } = compileXPath("//comment() | //text()");
  expect(findAll(search, parseHtml(html).root).join("")).toBe("t1ab234");
});
