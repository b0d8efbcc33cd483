// Selectors that find a value by the words beside it, such as a table's `SKU`. They hold where rows come and go.
import { Element, elementBefore, type Leaf, type Node, nodeBefore } from "../document/tree/nodes.ts";
import { textContent } from "../document/tree/text.ts";
import { PageText, textOfNode } from "./page-text.ts";
import { type Choice, isGenerated, isQuotable, positionOf, stepsOf, tagOf, wordsOf } from "./steps.ts";

export interface PathHints {
  words: ReadonlySet<string>;
  /** Folded texts that are data, and so no label. */
  values: string[];
  /** The node is one of several that are all wanted. */
  isMany: boolean;
}

const [LONGEST_LABEL, MOST_LEVELS] = [40, 5];
const LABEL_TAGS = /^(th|dt|label|legend|caption|summary)$/;

/** The cost of a text as a label. Nothing if it cannot be one. */
function costOfLabel(node: Node, { words, values }: PathHints): number | undefined {
  const page = PageText.of(node);
  const [folded, text] = [page.of(node), page.lengthOf(node) <= LONGEST_LABEL ? textOfNode(node) : ""];
  if (!/\p{L}/u.test(text) || values.some((value) => folded === value || (value.length > 3 && folded.includes(value))))
    return undefined;
  const tags =
    node instanceof Element ? [node, ...node.tree.between(node.index, node.end)].map(({ name }) => name) : [];
  const isMarked =
    /[:：]$/.test(text) ||
    tags.some((tag) => LABEL_TAGS.test(tag)) ||
    (node instanceof Element && /label|key|term/i.test(node.attribute("class") ?? ""));
  const base = isMarked ? 2.2 : tags.some((tag) => /^(h[2-6]|b|strong|td)$/.test(tag)) ? 3.6 : 4.6;
  return (
    base +
    (/\d/.test(text) ? 3 : 0) +
    Math.max(0, text.length - 24) / 8 -
    (wordsOf(text).some((word) => words.has(word)) ? 0.8 : 0)
  );
}

/** The nearest sibling before it that has words, and the heading above that. */
function labelsBefore(node: Node): Node[] {
  const page = PageText.of(node);
  const labels: Node[] = [];
  for (let other = nodeBefore(node), left = 40; other && left > 0; other = nodeBefore(other), left--) {
    const isHeading = other instanceof Element && /^(h\d|th|dt)$/.test(other.name);
    if ((labels.length === 0 || isHeading) && /\p{L}/u.test(page.of(other).slice(0, 200))) labels.push(other);
    if (isHeading && labels.length > 0) break;
  }
  return labels;
}

function xpathStep(node: Node, isPlaced: boolean): string {
  if (!(node instanceof Element)) return "text()";
  const [place, isLast] = positionOf(node);
  return tagOf(node) + (isPlaced && (place > 1 || !isLast) ? `[${place}]` : "");
}

/** From the label to its sibling `branch`. */
function xpathAcross(label: Node, branch: Node): string | undefined {
  const text = (label instanceof Element ? textContent(label) : label.data)
    .replaceAll(/[ \t\r\n]+/g, " ")
    .replaceAll(/^ | $/g, "");
  if (!isQuotable(text)) return undefined;
  let steps = 1;
  for (let other = nodeBefore(branch); other && other !== label; other = nodeBefore(other))
    if (
      branch instanceof Element
        ? other instanceof Element && other.name === branch.name
        : !(other instanceof Element) && other.isText && /[^ \t\r\n]/.test(other.data)
    )
      steps++;
  const sibling = branch instanceof Element ? tagOf(branch) : "text()[normalize-space()]";
  return `//${xpathStep(label, false)}[normalize-space()="${text}"]/following-sibling::${sibling}[${steps}]`;
}

/** CSS cannot count the texts in an element, as in an address with a line for each part. */
export function countedTextPaths(leaf: Leaf, scope: Element): Choice[] {
  const texts = leaf.parent.children.filter(
    (node) => !(node instanceof Element) && node.isText && /[^ \t\r\n]/.test(node.data),
  );
  const places = [String(texts.indexOf(leaf) + 1), ...(texts.at(-1) === leaf ? ["last()"] : [])];
  const paths: Choice[] = [];
  let [down, cost] = ["", 3];
  for (let outer: Element | null = leaf.parent; outer?.parent && paths.length < 6; outer = outer.parent) {
    const name = ["itemprop", "id", "class"].find(
      (one) => /^[a-z][\w -]*$/i.test(outer?.attribute(one) ?? "") && !isGenerated(outer?.attribute(one) ?? ""),
    );
    const start =
      outer === scope
        ? "."
        : name
          ? `//${tagOf(outer)}[@${name}="${outer.attribute(name)}"]`
          : outer.name === "body" && "//body";
    for (const [at, place] of start ? places.entries() : [])
      paths.push({ select: `${start}${down}/text()[normalize-space()][${place}]`, cost: cost + 1.5 + at / 2 });
    if (outer === scope) break;
    [down, cost] = [`/${xpathStep(outer, true)}${down}`, cost + 1.2];
  }
  return paths;
}

export function labelledPaths(node: Node, scope: Element, hints: PathHints, attribute: string | undefined): Choice[] {
  const paths: Choice[] = [];
  const [cssEnding, xpathEnding] = attribute === undefined ? ["", ""] : [`::attr(${attribute})`, `/@${attribute}`];
  const below: Node[] = [];
  for (
    let branch: Node | null = node;
    branch && branch !== scope && below.length < MOST_LEVELS;
    branch = branch.parent
  ) {
    for (const [rank, label] of labelsBefore(branch).entries()) {
      const own = costOfLabel(label, hints);
      if (own === undefined) continue;
      const cost = own + 0.4 * below.length + 2 * rank;
      const across = xpathAcross(label, branch);
      const downs =
        below.length === 0
          ? [""]
          : [
              `//${xpathStep(node, false)}`,
              below.map((step, at) => `/${xpathStep(step, !hints.isMany || at < below.length - 1)}`).join(""),
            ];
      for (const [at, down] of across ? downs.entries() : [])
        paths.push({ select: across + down + xpathEnding, cost: cost + 0.3 + at });
      if (
        !(label instanceof Element && branch instanceof Element && node instanceof Element) ||
        !isQuotable(textOfNode(label))
      )
        continue;
      const [start, links] = [
        `${tagOf(label)}:contains("${textOfNode(label)}")`,
        elementBefore(branch) === label ? [" + "] : [],
      ];
      const ends =
        branch === node
          ? [""]
          : stepsOf(node, hints.words)
              .slice(0, 2)
              .map(({ select }) => ` ${select}`);
      // An outer cell or box contains the words too, so those tags are left to XPath.
      for (const link of /^(div|td|span|font|li)$/.test(label.name) ? [] : hints.isMany ? [...links, " ~ "] : links)
        for (const end of ends)
          paths.push({
            select: start + link + tagOf(branch) + end + cssEnding,
            cost: cost + (link === " + " ? 0 : 0.5),
          });
    }
    below.unshift(branch);
  }
  return paths;
}
