import type { Columns, Item } from "../values/value.ts";

export interface Layout {
  columns: Columns;
  delimiter?: string | undefined;
  raw?: boolean | undefined;
  encoding: string;
}

export type Emit = (chunk: string | Uint8Array) => Promise<void>;

export interface Writer {
  write(items: Item[]): Promise<void>;
  /** Leaves a valid document. */
  end(): Promise<void>;
}

/** How to go on from an existing document. */
export interface Continuation {
  /** How many characters at its end close it, and must go. */
  closing: number;
  /** Written after what is kept. */
  glue: string;
  hasItems: boolean;
}

export interface Format {
  endings: string[];
  /** Text can be packed with gzip, and has an encoding. */
  isText: boolean;
  /** Its columns are fixed before the first item. */
  isTabular?: boolean;
  /** The options that it reads, besides those for every file. */
  takes?: ("delimiter" | "raw")[];
  /** Absent if it cannot be appended to. Throws a Problem if the document, of which it sees both ends, is not of this format. */
  reopen?(head: string, tail: string, layout: Layout): Continuation | Promise<Continuation>;
  /** Gives what says why it cannot hold an item, naming the field. Such an item is never written. */
  refusals?(layout: Layout): (item: Item) => string | undefined;
  /** With `from`, the document's opening is there already. */
  open(emit: Emit, layout: Layout, from?: Continuation): Promise<Writer>;
  /** How to write a character that the encoding lacks, if the format has a way. */
  escape?(character: string): string;
}

export function trailingSpace(tail: string): number {
  return tail.length - tail.replace(/[\r\n]+$/, "").length;
}
