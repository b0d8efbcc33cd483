// Copies an existing document into its successor, all but what closes it.
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { decodeHead, decodeTail } from "../../formats/encoding.ts";
import type { Emit, Format, Layout } from "../../formats/format.ts";
import type { Base } from "../../state/ledger.ts";

const [HEAD_BYTES, TAIL_BYTES] = [256 * 1024, 4096];

export function unpacked(chunks: AsyncIterable<Buffer>, isPacked: boolean): AsyncIterable<Buffer> {
  return isPacked ? pipeline(chunks, createGunzip(), () => undefined) : chunks;
}

/** Gives nothing if the document is empty. */
export async function copyOpen(
  chunks: AsyncIterable<Buffer>,
  emit: Emit,
  format: Format,
  layout: Layout,
): Promise<Base | undefined> {
  let head = Buffer.alloc(0);
  let held = Buffer.alloc(0);
  let bytes = 0;
  for await (const chunk of chunks) {
    if (head.length < HEAD_BYTES) head = Buffer.concat([head, chunk]);
    held = Buffer.concat([held, chunk]);
    const safe = held.subarray(0, Math.max(0, held.length - TAIL_BYTES));
    await emit(safe);
    bytes += safe.length;
    held = held.subarray(safe.length);
  }
  const opening = decodeHead(head, layout.encoding);
  if (bytes === 0 && (format.isText ? opening.trim() : head).length === 0) return undefined;
  const { tail, width } = decodeTail(held, layout.encoding);
  const continuation = (await format.reopen?.(opening, tail, layout)) ?? { closing: 0, glue: "", hasItems: true };
  const kept = held.subarray(0, held.length - continuation.closing * width);
  await emit(kept);
  return { ...continuation, bytes: bytes + kept.length };
}

/** For a run that has published once already: only what was there before it is kept. */
export async function copyBase(chunks: AsyncIterable<Buffer>, emit: Emit, base: Base): Promise<Base> {
  let left = base.bytes;
  for await (const chunk of chunks) {
    await emit(chunk.subarray(0, left));
    if ((left -= chunk.length) <= 0) break;
  }
  return base;
}
