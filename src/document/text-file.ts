// A file that people edit, as text. It is UTF-8, or what its byte order mark says.
import { closeSync, openSync, readSync } from "node:fs";
import { getBOMEncoding, TextDecoder } from "@exodus/bytes/encoding.js";
import { cannot, Problem } from "../base/problem.ts";

const CHUNK_BYTES = 256 * 1024;

export function* textIn(file: string): Generator<string> {
  const chunk = Buffer.alloc(CHUNK_BYTES);
  let [descriptor, decoder]: [number?, InstanceType<typeof TextDecoder>?] = [];
  try {
    descriptor = openSync(file, "r");
    for (let size = 1; size > 0;) {
      const bytes = chunk.subarray(0, (size = readSync(descriptor, chunk)));
      if (!decoder && bytes.includes("PK\x03\x04"))
        throw new Problem(`${file} is a workbook or an archive, not text.`, "Save it as CSV UTF-8.");
      decoder ??= new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true });
      yield decoder.decode(bytes, { stream: size > 0 });
    }
  } catch (error) {
    if (!(error instanceof TypeError) || !decoder) throw cannot(`read ${file}`, error);
    throw new Problem(
      `${file} is not valid ${decoder.encoding.toUpperCase()}.`,
      'Save it as UTF-8. In Excel, that is "CSV UTF-8".',
    );
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
