// Undoes a reply's Content-Encoding, as forgivingly as a browser, but never taking half a body for a whole one.
import { brotliDecompressSync, constants, crc32, gunzipSync, inflateRawSync, inflateSync } from "node:zlib";
import { codeOf, messageOf } from "../base/problem.ts";
import { formatSize } from "../values/units.ts";
import { HttpProblem } from "./messages.ts";

export const ACCEPT_ENCODING = "gzip, deflate, br";

type Options = { maxOutputLength: number; chunkSize: number; finishFlush?: number };

type Unpacked = { buffer: Buffer; engine: Record<string, unknown> };

const checksums = new WeakMap<Buffer, number>();

/** A body that came in gzip has brought its CRC-32 along. */
export function checksumOf(body: Buffer | string): number {
  return checksums.get(body as Buffer) ?? crc32(body);
}

export function tooLarge(maxSize: number): HttpProblem {
  return new HttpProblem(`larger than ${formatSize(maxSize)}`, "lasting", "To allow it, raise maxSize.");
}

export function isGzip(bytes: Uint8Array): boolean {
  return bytes[0] === 0x1f && bytes[1] === 0x8b;
}

function gunzip(bytes: Buffer, options: Options): Buffer {
  // Some servers announce gzip and send plain text.
  if (!isGzip(bytes)) return bytes;
  try {
    // The trailer tells the size, so one buffer of that size will do.
    const chunkSize = Math.min(bytes.readUInt32LE(bytes.length - 4), 4 * 1024 ** 2) + 64;
    const { maxOutputLength, finishFlush } = options;
    const { buffer, engine } = gunzipSync(bytes, {
      maxOutputLength,
      finishFlush,
      chunkSize,
      info: true,
    }) as unknown as Unpacked;
    // Only a full collection frees an engine. While it holds its page, one is due every few hundred pages.
    engine["_outBuffer"] = undefined;
    if (bytes.readUInt32LE(bytes.length - 4) === buffer.length)
      checksums.set(buffer, bytes.readUInt32LE(bytes.length - 8));
    return buffer;
  } catch (error) {
    if (codeOf(error) !== "Z_BUF_ERROR") throw error;
    // Only the trailer may be missing: the stream inside, which follows a header and perhaps a name, must be whole.
    return inflateRawSync(bytes.subarray((bytes[3] ?? 0) & 8 ? bytes.indexOf(0, 10) + 1 : 10), options);
  }
}

function inflate(bytes: Buffer, options: Options): Buffer {
  const isWrapped = ((bytes[0] ?? 0) & 0xf) === 8 && bytes.readUInt16BE(0) % 31 === 0;
  return (isWrapped ? inflateSync : inflateRawSync)(bytes, options);
}

const DECODERS = new Map<string, (bytes: Buffer, options: Options) => Buffer>([
  ["gzip", gunzip],
  ["x-gzip", gunzip],
  ["deflate", inflate],
  ["br", brotliDecompressSync],
]);

export function unpack(packed: Buffer, codings: string, maxSize: number, isCut = false): Buffer {
  let bytes = packed;
  for (const coding of packed.length > 0
    ? codings
        .toLowerCase()
        .split(/\s*,\s*/)
        .toReversed()
    : []) {
    if (coding === "zstd") throw new HttpProblem("the reply is packed with zstd, which was not asked for");
    try {
      // An unknown coding, such as "utf-8" or "none", is a server's slip.
      const finishFlush = coding === "br" ? constants.BROTLI_OPERATION_FLUSH : constants.Z_SYNC_FLUSH;
      const options = { maxOutputLength: maxSize, chunkSize: 65_536, ...(isCut && { finishFlush }) };
      bytes = DECODERS.get(coding)?.(bytes, options) ?? bytes;
    } catch (error) {
      throw codeOf(error) === "ERR_BUFFER_TOO_LARGE"
        ? tooLarge(maxSize)
        : new HttpProblem(`the reply's ${coding} data is damaged or cut short`, "transient");
    }
  }
  return bytes;
}

/** As much of the body's start as fits. */
export function unpackStart(packed: Buffer, codings: string, maxSize: number, isCut: boolean): Buffer {
  try {
    return unpack(packed, codings, maxSize, isCut);
  } catch (error) {
    if (messageOf(error) !== tooLarge(maxSize).message) throw error;
    return unpackStart(packed.subarray(0, packed.length >> 1), codings, maxSize, true);
  }
}
