// What a run has written and where, from the partial names to the real ones.
import { resolve } from "node:path";

/** Enough to tell whether a file has changed. */
export interface Stamp {
  size: number;
  modified: number;
}

/** What an appending run found in its target. It stays the first part of the file, so reopening the run needs no copy of it. */
export interface Base {
  bytes: number;
  closing: number;
  glue: string;
  hasItems: boolean;
}

export interface OutputFile {
  /** The store, and the name in it. */
  folder: string;
  name: string;
  /** A local file. */
  partial: string;
  /** The file whose lock keeps other crawls from writing it. */
  lock?: string | undefined;
  items: number;
  /** For a batch: which export wrote it, and its number. */
  series?: { name: string; number: number; appends: boolean } | undefined;
  base?: Base | undefined;
  appends: boolean;
  /** The target as the run found it or, once published, as the run left it. */
  stamp?: Stamp | undefined;
  /** The partial file as it was when it was whole. */
  partialStamp?: Stamp | undefined;
}

/** What one attempt has made ready to publish. `tables` names the destinations that publish by themselves: databases, whose rows are in the outbox, and folders. */
export interface Outputs {
  files: OutputFile[];
  tables: string[];
}

export interface Ledger {
  /** What this run published before it was reopened. */
  published: OutputFile[];
  written: Outputs;
  /** For each export that appends in batches, the number after the last that any run published. */
  nextBatch: Record<string, number>;
}

export function targetOf({ folder, name }: Pick<OutputFile, "folder" | "name">): string {
  return folder === "." ? name : `${folder.replace(/\/$/, "")}/${name}`;
}

/** The same, however its path is spelt. */
export function placeOf(file: Pick<OutputFile, "folder" | "name">): string {
  return resolve(targetOf(file));
}
