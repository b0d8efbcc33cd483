// How a tree keeps each node: as a row of integers. A node's index is where its row begins, and 0, the document's, also means none.

/** An element's kind is the code of its name, negated inside a `template`, where selectors do not look. */
export const KIND = 0;
export const PARENT = 1;
export const PREV = 2;
export const NEXT = 3;
export const FIRST = 4;
/** For text or a comment, offsets into the source. For an element, into the attributes' spans. */
export const START = 5;
export const END = 6;
/** Which of the tree's objects stands for the node, once it has one. */
export const OBJECT = 7;
export const ROW = 8;

export const COMMENT = 1;
export const TEXT = 2;
/** Text in which `&` begins no entity. */
export const VERBATIM = 3;
export const FIRST_NAME = 4;

export function isLeafKind(kind: number): boolean {
  return kind > 0 && kind < FIRST_NAME;
}
