// Gathers items into batches, and writes one while the next fills.
import { sizeOf } from "../../values/value.ts";
import type { Outgoing } from "./sink.ts";

/** Items are written when enough have gathered, or this much, or after this long. */
const [BATCH_SIZE, LINGER_MS] = [4_000_000, 50];
/** The garbage collector copies whatever waits, so a batch is only as large as its destination needs. */
export const BATCH_ITEMS = { file: 128, database: 500 };

export interface Batching {
  /** Gives a promise if the caller must wait before it adds more. */
  add(outgoing: Outgoing): Promise<void> | undefined;
  drain(): Promise<void>;
}

export function batching(
  size: number,
  write: (batch: Outgoing[]) => Promise<void>,
  onError: (error: unknown) => void,
): Batching {
  let batch: Outgoing[] = [];
  let bytes = 0;
  let writing: Promise<void> = Promise.resolve();
  let timer: NodeJS.Timeout | undefined;
  let isWriting = false;
  const flush = (): Promise<void> => {
    const [full, earlier] = [batch, writing];
    clearTimeout(timer);
    [batch, bytes, timer] = [[], 0, undefined];
    if (full.length === 0) return earlier;
    isWriting = true;
    const current = (writing = earlier.then(() => write(full)));
    current.then(() => (isWriting = writing !== current), onError);
    return earlier;
  };
  // Small batches must not pile up behind a slow write.
  const linger = (): NodeJS.Timeout => setTimeout(() => (isWriting ? (timer = linger()) : void flush()), LINGER_MS);
  return {
    add(outgoing) {
      timer ??= linger();
      bytes += sizeOf(outgoing.item);
      return batch.push(outgoing) >= size || bytes >= BATCH_SIZE ? flush() : undefined;
    },
    drain() {
      void flush();
      return writing;
    },
  };
}
