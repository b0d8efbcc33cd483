import { _compileUnsafe as compileTest } from "css-select";
import { isTraversal, parse, type Selector as Token } from "css-what";
import { once } from "../../base/lazy.ts";
import { nearest } from "../../base/nearest.ts";
import { messageOf, Problem } from "../../base/problem.ts";
import { asciiLower, Markup } from "../tree/markup.ts";
import { type Element, elementAfter, Leaf, type Node, walk } from "../tree/nodes.ts";
import { ROW } from "../tree/rows.ts";
import { type Tag, tagNamed } from "../tree/tags.ts";
import { innerHtml } from "../tree/text.ts";
import { Tree } from "../tree/tree.ts";
import { adapter, adaptTokens, pseudos } from "./css-adapter.ts";
import { asElement, type Match, type Selector } from "./match.ts";

type Visit<T> = (found: T, owner?: Element) => boolean;
type FindElements = (scope: Element, visit: Visit<Element>) => boolean;
type Ending = (element: Element, visit: Visit<Match>) => boolean;

/** One of a selector's comma-separated parts. */
export interface Branch {
  tokens: Token[];
  /** The ending as written, without `::`; a leading space means that descendants count too. */
  ending: string;
}

const NOWHERE = new Tree(new Markup()).root;
const PSEUDO_CLASSES =
  "has not is contains first-child last-child nth-child nth-of-type first-of-type last-of-type scope empty".split(" ");

function explain(error: unknown): Problem {
  const message = messageOf(error).trim();
  const unknown = /^Unknown pseudo-class :(.*)/.exec(message)?.[1];
  if (unknown === undefined) return new Problem(`This CSS selector does not parse: ${message.replace(/\.$/, "")}.`);
  const near = nearest(unknown, PSEUDO_CLASSES);
  let fix = near ? `Did you mean :${near}?` : `If the colon is part of a name, write \\:${unknown}.`;
  if (["text", "attr", "html"].includes(unknown)) fix = `An ending has two colons: ::${unknown}.`;
  if (["first", "last", "eq"].includes(unknown))
    fix = "A field takes the first match by itself. For others, use :nth-child(2) or :last-child.";
  return new Problem(`CSS has no :${unknown}.`, fix);
}

function toBranch(written: Token[]): Branch {
  const last = written.at(-1);
  // css-select knows jQuery's :text, for text inputs, but whoever writes it here means the ending.
  if (last?.type === "pseudo" && last.name === "text") throw explain("Unknown pseudo-class :text");
  if (last?.type !== "pseudo-element") {
    if (last && isTraversal(last)) throw new Problem("This CSS selector ends in a combinator.");
    return { tokens: written, ending: "" };
  }
  const tokens = written.slice(0, -1);
  const ending = last.data === null ? last.name : `${last.name}(${last.data.trim().replaceAll(/^["']|["']$/g, "")})`;
  if (!/^(text|html|attr\(.+\))$/.test(ending)) {
    throw new Problem(`A selector cannot end in ::${ending}.`, "The endings are ::text, ::attr(name) and ::html.");
  }
  // As in Scrapy, an ending after a space or a star is looked for in the element itself and in all below it.
  const head = tokens.at(-1)?.type === "universal" ? tokens.slice(0, -1) : tokens;
  if (ending !== "html" && (head.length === 0 || head.at(-1)?.type === "descendant"))
    return { tokens: head.slice(0, -1), ending: ` ${ending}` };
  const before = tokens.at(-1);
  if (!before || !isTraversal(before)) return { tokens, ending };
  return { tokens: [...tokens, { type: "universal", namespace: null } as Token], ending };
}

export function parseCss(source: string): Branch[] {
  const bare = source.replaceAll(/"[^"]*"|'[^']*'|\[[^\]]*\]|:contains\([^)]*\)/g, "");
  if (bare.includes("{{"))
    throw new Problem("A list holds selectors, not templates.", "For a list of values, write { value: [ … ] }.");
  if (
    /^[a-z][\w-]*\/|^((following|preceding)(-sibling)?|(ancestor|descendant)(-or-self)?|parent|child|self)::/.test(bare)
  )
    throw new Problem("This is read as CSS, but looks like XPath.", `Start it with ./, as in ./${source}`);
  try {
    return parse(source).map(toBranch);
  } catch (error) {
    throw error instanceof Problem ? error : explain(error);
  }
}

function isScope(token: Token | undefined): boolean {
  return token?.type === "pseudo" && token.name === "scope";
}

function leavesRow(tokens: Token[]): boolean {
  return (
    (isScope(tokens[0]) || (tokens[0] !== undefined && isTraversal(tokens[0]))) &&
    /adjacent|sibling/.test(tokens.find(isTraversal)?.type ?? "")
  );
}

/** The index past which a selector that steps to the row's siblings can find nothing. */
function reachOf(selectors: Token[][]): (row: Element) => number {
  const tokens = selectors.flat();
  if (tokens.some((token) => token.type === "sibling")) return (row) => (row.parent ?? row).end;
  const steps = tokens.filter((token) => token.type === "adjacent").length;
  return (row) => {
    let last = row;
    for (let step = 0; step < steps; step++) last = elementAfter(last) ?? last;
    return last.end;
  };
}

/** The names that a match may have. Nothing if it may have any. */
function tagsOf(selectors: Token[][], xmlMode: boolean): Tag[] | undefined {
  const tags = selectors.map((tokens) => {
    const subject = tokens.findLast((token) => token.type === "tag" || isTraversal(token));
    if (subject?.type !== "tag" || subject.namespace) return undefined;
    return tagNamed(xmlMode ? subject.name : asciiLower(subject.name));
  });
  return tags.every((tag) => tag !== undefined) ? tags : undefined;
}

export function compileElements(selectors: Token[][], xmlMode: boolean): FindElements {
  if (selectors.every((tokens) => tokens.length === 0)) return (scope, visit) => visit(scope);
  const context: Element[] = [NOWHERE];
  let floor = 0;
  // A selector's first part may be the row itself, but nothing around it.
  const rootFunc = (element: Element): boolean => element.index >= floor;
  const options = { adapter, pseudos, xmlMode, rootFunc, cacheResults: false };
  const test = compileTest<Node, Element>(adaptTokens(structuredClone(selectors)), options, context);
  const reach = selectors.some(leavesRow) ? reachOf(selectors) : (row: Element): number => row.end;
  const skip = selectors.some((tokens) => isScope(tokens.findLast((token) => isScope(token) || isTraversal(token))))
    ? 0
    : ROW;
  const tags = tagsOf(selectors, xmlMode);
  return (scope, visit) => {
    context[0] = scope.parent ? scope : (scope.tree.top ?? scope);
    floor = scope.index;
    const stopped = scope.tree.search(floor + skip, reach(scope), tags, (element) => test(element) && visit(element));
    // Compiled selectors outlive the page, and must not keep it alive.
    context[0] = NOWHERE;
    return stopped;
  };
}

function compileEnding(ending: string): Ending {
  if (ending === "") return (element, visit) => visit(element);
  if (ending === "html") return (element, visit) => visit(innerHtml(element));
  if (ending.startsWith(" attr")) {
    const read = compileEnding(ending.slice(1));
    return (element, visit) =>
      (element.parent !== null && read(element, visit)) ||
      element.tree.search(element.index + ROW, element.end, undefined, (inner) => read(inner, visit));
  }
  if (ending.startsWith("attr")) {
    const name = ending.slice(5, -1);
    const lower = asciiLower(name);
    return (element, visit) => {
      const value = element.attribute(element.tree.isXml ? name : lower);
      return value !== undefined && visit(value, element);
    };
  }
  const deep = ending === " text";
  return (element, visit) => {
    let [stopped, space] = [false, ""];
    walk(element, (node) => {
      // A blank text is no match, but parts the words around it when they are joined.
      if (node instanceof Leaf && node.isText && !stopped) {
        const isBlank = !/\S/.test(node.data);
        stopped = !isBlank && visit(space + node.data, node.parent);
        space = isBlank ? " " : "";
      }
      return deep && !stopped;
    });
    return stopped;
  };
}

function compileBranches(branches: Branch[], xmlMode: boolean): (scope: Element, visit: Visit<Match>) => boolean {
  const groups = [...new Set(branches.map((branch) => branch.ending))].map((ending) => ({
    find: compileElements(
      branches.filter((branch) => branch.ending === ending).map((branch) => branch.tokens),
      xmlMode,
    ),
    read: compileEnding(ending),
    isDeep: ending.startsWith(" "),
  }));
  const [only] = groups;
  const [branch] = branches;
  if (only && branch && branches.length === 1 && branch.ending.startsWith("attr") && !branch.tokens.some(isTraversal)) {
    // As in Scrapy, a row that is itself a link answers to a::attr(href).
    const findSelf = compileElements(
      [[{ type: "pseudo", name: "scope", data: null } as Token, ...branch.tokens]],
      xmlMode,
    );
    return (scope, visit) => {
      let hasInner = false;
      const read = (element: Element): boolean => only.read(element, visit);
      const isStopped = only.find(scope, (element) => {
        hasInner = true;
        return read(element);
      });
      return isStopped || (!hasInner && scope.parent !== null && findSelf(scope, read));
    };
  }
  if (only && groups.length === 1 && (!only.isDeep || branches.every(({ tokens }) => tokens.length === 0)))
    return (scope, visit) => only.find(scope, (element) => only.read(element, visit));
  return (scope, visit) => {
    const found: { element: Element; read: Ending }[] = [];
    for (const { find, read, isDeep } of groups) {
      let covered = -Infinity;
      find(scope, (element) => {
        // The text of a match inside another match has been given already.
        if (element.index < covered) return false;
        if (isDeep) covered = element.end;
        return !found.push({ element, read });
      });
    }
    return found
      .toSorted((a, b) => a.element.index - b.element.index)
      .some(({ element, read }) => read(element, visit));
  };
}

export function compileCss(source: string): Selector {
  const branches = parseCss(source);
  try {
    const inHtml = compileBranches(branches, false);
    const inXml = once(() => compileBranches(branches, true));
    return {
      language: "css",
      forMachines: branches.every((branch) => branch.ending.trim().startsWith("attr")),
      search(scope, visit) {
        const element = asElement(scope);
        return element !== undefined && (element.tree.isXml ? inXml() : inHtml)(element, visit);
      },
    };
  } catch (error) {
    throw explain(error);
  }
}
