// An element as GitHub-flavoured Markdown, in one walk.
import { placeCells, type PlacedCells } from "../table.ts";
import { Element, firstChild, type Node, walk } from "../tree/nodes.ts";
import { ROW } from "../tree/rows.ts";
import { tagNamed } from "../tree/tags.ts";
import { collapse, isBlock, isOutOfReach } from "../tree/text.ts";
import { imageSource } from "./image-source.ts";
import { type LeaveOut, preformattedText } from "./lines.ts";
import { escapeLine, fenceFor, Inline, PLAIN, type Style } from "./markdown-inline.ts";

export interface MarkdownSettings {
  resolve(href: string): URL | null;
  isLeftOut?: LeaveOut | undefined;
}

/** A list's item or a quote. Its first line begins with `marker`, and the others with `indent`. */
interface Container {
  element: Element;
  marker: string;
  indent: string;
  isBegun: boolean;
  /** For a list's item: no blank line need come before it. */
  isTight: boolean;
}

/** Deeper lists and quotes are flattened, or each line would grow with the page. */
const MOST_NESTING = 12;
const LINK_SCHEMES = /^(https?|ftp|mailto|tel):$/;
const STYLES: Record<string, keyof Omit<Style, "link">> = {
  b: "isBold",
  strong: "isBold",
  i: "isItalic",
  em: "isItalic",
  del: "isStruck",
  s: "isStruck",
  strike: "isStruck",
  code: "isCode",
  kbd: "isCode",
  samp: "isCode",
  tt: "isCode",
};
const STYLE_BY_TAG = new Map(Object.entries(STYLES));
/** A cell of a Markdown table cannot hold these, so a table that has one is there for layout. */
const NOT_IN_CELLS = ["table", "pre", "h1", "h2", "blockquote"].map(tagNamed);
const LANGUAGE = /(?:^|\s)(?:lang(?:uage)?-|highlight-(?:source-|text-)?|brush: ?|sourceCode )([\w+#-]+)/;

function languageOf(pre: Element): string {
  const inner = pre.children.find((child) => child instanceof Element);
  for (const element of [inner, pre, pre.parent, pre.parent?.parent]) {
    const name =
      element?.attribute("data-language") ??
      element?.attribute("data-lang") ??
      LANGUAGE.exec(element?.attribute("class") ?? "")?.[1];
    if (name) return /^[\w+#-]+$/.test(name) && !/^(default|none|auto|undefined)$/.test(name) ? name : "";
  }
  return "";
}

function dataCellsOf(table: Element): PlacedCells | undefined {
  const { tree, index, end } = table;
  if (
    /^(presentation|none)$/.test(table.attribute("role") ?? "") ||
    tree.search(index + ROW, end, NOT_IN_CELLS, () => true)
  )
    return undefined;
  // Spans and short rows must not make the table much larger than its markup.
  const most = end - index + 1000;
  const rows = placeCells(table, most);
  const width = [...(rows?.values() ?? [])].reduce((widest, { length }) => Math.max(widest, length), 0);
  return rows && width > 1 && rows.size > 1 && width * rows.size <= most ? rows : undefined;
}

/** At a heading's end, they would be dropped. */
function withoutClosingMarks(text: string): string {
  return text.replace(/(^| )(#+)$/, "$1\\$2");
}

export function escapeHeading(text: string): string {
  const inline = new Inline();
  inline.addText(text, PLAIN);
  return withoutClosingMarks(inline.take());
}

class Writer {
  private readonly settings: MarkdownSettings;
  private readonly lines: string[] = [];
  private readonly inline = new Inline();
  private readonly containers: Container[] = [];
  private readonly styles: [Element, Style][] = [];
  /** The number of each open list's next item. */
  private readonly numbers = new Map<Element | null, number>();
  /** The heading or cell that is being written, which can have only one line. */
  private oneLine: Element | undefined;
  private lastImage: string | undefined;
  private wasInList = false;

  constructor(settings: MarkdownSettings) {
    this.settings = settings;
  }

  write(root: Element): string {
    // What is selected is read even if it is hidden.
    if (this.open(root)) this.walkInto(root);
    this.endParagraph();
    return this.lines.join("\n");
  }

  private get style(): Style {
    return this.styles.at(-1)?.[1] ?? PLAIN;
  }

  private isSeen(element: Element): boolean {
    return !isOutOfReach(element) && !this.settings.isLeftOut?.(element);
  }

  private walkInto(element: Element): void {
    const enter = (node: Node): boolean => {
      if (node instanceof Element) return this.isSeen(node) && this.open(node);
      if (node.isText) this.inline.addText(node.data, this.style);
      if (node.isText && this.lastImage && node.data.trim() !== "") this.lastImage = undefined;
      return false;
    };
    walk(element, enter, (inner) => this.close(inner));
    this.close(element);
  }

  /** Gives whether its children are still to be written. */
  private open(element: Element): boolean {
    const { name } = element;
    if (!isBlock(element)) return (this.openInline(element), true);
    if (this.oneLine) return (this.inline.addText(" ", this.style), true);
    if (name === "br") return (this.inline.addBreak(this.style), false);
    this.endParagraph();
    if (name === "pre") return (this.writeCode(element), false);
    if (name === "table") return !this.writeTable(element);
    if (name === "hr" && this.containers.length === 0 && this.lines.length > 0) this.writeBlock(["***"]);
    else if (/^h[1-6]$/.test(name)) this.oneLine = element;
    else if ((name === "li" || name === "blockquote") && this.containers.length < MOST_NESTING)
      this.openContainer(element);
    return true;
  }

  private close(element: Element): void {
    if (this.styles.at(-1)?.[0] === element) this.styles.pop();
    if (!isBlock(element)) return;
    if (this.oneLine === element && element.name.startsWith("h")) {
      const text = withoutClosingMarks(this.inline.take());
      if (text !== "") this.writeBlock([`${"#".repeat(Number(element.name[1]))} ${text}`]);
      this.oneLine = undefined;
    } else if (this.oneLine) this.inline.addText(" ", this.style);
    else this.endParagraph();
    if (this.containers.at(-1)?.element === element) this.containers.pop();
  }

  private openInline(element: Element): void {
    const { name } = element;
    const flag = STYLE_BY_TAG.get(name);
    if (flag && !this.style[flag]) this.styles.push([element, { ...this.style, [flag]: true }]);
    const written = name === "a" ? element.attribute("href") : name === "img" ? imageSource(element) : undefined;
    const url = written === undefined ? null : this.settings.resolve(written);
    if (!url || !LINK_SCHEMES.test(url.protocol)) return;
    if (name === "a") this.styles.push([element, { ...this.style, link: { url: url.href } }]);
    // A lazy image is often followed by a copy for browsers without scripts.
    else if (url.href !== this.lastImage)
      this.inline.addImage((this.lastImage = url.href), collapse(element.attribute("alt") ?? ""), this.style);
  }

  private openContainer(element: Element): void {
    const { name, parent } = element;
    let marker = name === "li" ? "- " : "> ";
    const isFirst = !this.numbers.has(parent);
    const start = Number(/^\d{1,8}$/.exec(parent?.attribute("start") ?? "")?.[0] ?? 1);
    if (name === "li") {
      const number = this.numbers.get(parent) ?? start;
      this.numbers.set(parent, number + 1);
      if (parent?.name === "ol") marker = `${number}. `;
    }
    // Only a list that starts at 1 may follow a paragraph at once.
    const isTight = name === "li" && start === 1 && (!isFirst || this.containers.at(-1)?.element.name === "li");
    this.containers.push({
      element,
      marker,
      indent: name === "li" ? " ".repeat(marker.length) : marker,
      isBegun: false,
      isTight,
    });
  }

  private writeBlock(lines: string[], isParagraph = false): void {
    const { containers } = this;
    const begun = containers.filter(({ isBegun }) => isBegun).map(({ indent }) => indent);
    if (this.lines.length > 0 && !(containers[begun.length]?.isTight && this.wasInList))
      this.lines.push(begun.join("").trimEnd());
    for (const line of lines) {
      const prefix = containers.map(({ isBegun, marker, indent }) => (isBegun ? indent : marker)).join("");
      for (const container of containers) container.isBegun = true;
      this.lines.push(line === "" ? prefix.trimEnd() : prefix + line);
    }
    this.wasInList = isParagraph && containers.at(-1)?.element.name === "li";
  }

  /** Two breaks in a row are how many pages part their paragraphs. */
  private endParagraph(): void {
    if (this.inline.isEmpty) return;
    for (const paragraph of this.inline.take().split(/\n\s*\n\s*/)) {
      const lines = paragraph === "" ? [] : paragraph.split("\n").map(escapeLine);
      if (lines.length > 0)
        this.writeBlock(
          lines.map((line, index) => (index < lines.length - 1 ? `${line}\\` : line)),
          true,
        );
    }
  }

  private writeCode(pre: Element): void {
    const code = preformattedText(pre, this.settings.isLeftOut);
    const fence = fenceFor(code, 3);
    if (code !== "") this.writeBlock([fence + languageOf(pre), ...code.split("\n"), fence]);
  }

  /** A cell's text stands in the first place that it spans. Gives false for a table that is no grid of data. */
  private writeTable(table: Element): boolean {
    const placed = dataCellsOf(table);
    if (!placed) return false;
    for (const child of table.children)
      if (child instanceof Element && child.name === "caption" && this.isSeen(child) && this.open(child))
        this.walkInto(child);
    const written = new Set<Element>();
    const textOf = (cell: Element | undefined): string => {
      if (!cell || written.has(cell) || !firstChild(cell) || !this.isSeen(cell)) return "";
      written.add((this.oneLine = cell));
      this.walkInto(cell);
      this.oneLine = undefined;
      return this.inline.take().replaceAll("|", "\\|");
    };
    const rows = [...placed]
      .filter(([row]) => this.isSeen(row) && this.isSeen(row.parent as Element))
      .map(([row, cells]) => ({
        isHeader:
          row.parent?.name === "thead" ||
          cells.every((cell, column) => cell?.name === "th" || (column === 0 && cell && !firstChild(cell))),
        texts: Array.from(cells, textOf),
      }))
      .filter(({ texts }) => texts.some(Boolean));
    const width = rows.reduce((widest, { texts }) => Math.max(widest, texts.length), 0);
    const lineOf = (texts: string[], blank = ""): string =>
      `| ${Array.from({ length: width }, (_, column) => texts[column] ?? blank).join(" | ")} |`;
    const header = rows[0]?.isHeader ? rows.shift()?.texts : [];
    if (width > 0)
      this.writeBlock([lineOf(header ?? []), lineOf([], "---"), ...rows.map(({ texts }) => lineOf(texts))]);
    return true;
  }
}

export function toMarkdown(root: Element, settings: MarkdownSettings): string {
  return new Writer(settings).write(root);
}
