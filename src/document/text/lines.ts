// An element's visible text, with a line for each block.
import { Element, type Node, walk } from "../tree/nodes.ts";
import { collapse, isBlock, isOutOfReach } from "../tree/text.ts";

/** Says which elements below the one that is read are left out. */
export type LeaveOut = (element: Element) => boolean;

const isCell = ({ name }: Element): boolean => name === "td" || name === "th";

/** The text of a `pre`, with its own spaces and line breaks. */
export function preformattedText(pre: Element, isLeftOut?: LeaveOut): string {
  let [text, isOpen] = ["", false];
  const add = (piece: string): void => {
    if (piece !== "") [text, isOpen] = [text + piece, !piece.endsWith("\n")];
  };
  // Highlighters often make each line a block.
  const endLine = (element: Element): void => add(isOpen && isBlock(element) ? "\n" : "");
  const enter = (node: Node): boolean => {
    if (!(node instanceof Element)) return (add(node.isText ? node.data : ""), false);
    if (isOutOfReach(node) || isLeftOut?.(node)) return false;
    if (node.name === "br") add("\n");
    else endLine(node);
    return true;
  };
  walk(pre, enter, endLine);
  return text
    .replaceAll(/\r\n?/g, "\n")
    .replace(/^([ \t]*\n)+/, "")
    .trimEnd();
}

/** A table's row is one line, with tabs between its cells. */
export function textLines(root: Element, isLeftOut?: LeaveOut): string {
  if (root.name === "pre") return preformattedText(root, isLeftOut);
  const lines: string[] = [];
  let [cells, text]: [string[], string] = [[], ""];
  const endLine = (): void => {
    const line = [...cells, collapse(text)].join("\t").trim();
    if (line !== "") lines.push(line);
    [cells, text] = [[], ""];
  };
  const leave = (element: Element): void => {
    if (isCell(element)) {
      cells.push(collapse(text));
      text = "";
    } else if (isBlock(element) && (text !== "" || cells.length > 0)) endLine();
  };
  const enter = (node: Node): boolean => {
    if (!(node instanceof Element)) return ((text += node.isText ? node.data : ""), false);
    if (isOutOfReach(node) || isLeftOut?.(node)) return false;
    if (!isCell(node)) leave(node);
    if (node.name !== "pre") return true;
    const code = preformattedText(node, isLeftOut);
    if (code !== "") lines.push(code);
    return false;
  };
  walk(root, enter, leave);
  endLine();
  return lines.join("\n");
}
