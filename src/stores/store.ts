import { randomUUID } from "node:crypto";
import type { Stamp } from "../state/ledger.ts";

/** A folder, or a prefix in a bucket. Paths use `/`. A file appears whole or not at all. */
export interface Store {
  /** Throws if nothing could be written here. */
  check(): Promise<void>;
  stat(path: string): Promise<Stamp | undefined>;
  read(path: string): AsyncIterable<Buffer>;
  write: (path: string, bytes: Uint8Array) => Promise<void>;
  /** Takes over a finished local file. */
  moveIn(path: string, file: string): Promise<void>;
  remove: (path: string) => Promise<void>;
}

export function sameStamp(a: Stamp | undefined, b: Stamp | undefined): boolean {
  return a?.size === b?.size && a?.modified === b?.modified;
}

/** A bucket's `check`: writes an empty object, and removes it if that is allowed. Cloud Storage refuses quick writes to one name. */
export function probe({ write, remove }: Pick<Store, "write" | "remove">): () => Promise<void> {
  return async () => {
    const name = `.runcrawl-check-${randomUUID()}`;
    await write(name, Buffer.alloc(0));
    await remove(name).catch(() => undefined);
  };
}
