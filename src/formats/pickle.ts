// Python's pickle, protocol 2, with only the opcodes for plain data.
import { Problem } from "../base/problem.ts";
import type { Value } from "../values/value.ts";
import { type Bytes, recordFormat } from "./records.ts";

function put(bytes: Bytes, value: Value): Bytes {
  if (value === null) return bytes.code("N");
  if (typeof value === "boolean") return bytes.code(value ? "\x88" : "\x89");
  if (typeof value === "string") return bytes.code("X").text(value);
  if (typeof value === "number") {
    if ((value | 0) === value) return bytes.code("J").int32(value);
    if (Number.isSafeInteger(value))
      return bytes.code("\x8a\x08").fixed(8, (buffer, at) => buffer.writeBigInt64LE(BigInt(value), at));
    return bytes.code("G").fixed(8, (buffer, at) => buffer.writeDoubleBE(value, at));
  }
  if (Array.isArray(value)) return value.reduce<Bytes>(put, bytes.code("](")).code("e");
  bytes.code("}(");
  for (const [name, member] of Object.entries(value)) put(put(bytes, name), member);
  return bytes.code("u");
}

export const pickle = recordFormat(
  "pickle",
  (_, tail) => {
    if (!tail.endsWith(".")) throw new Problem("it does not end with a whole pickle");
    return { closing: 0, glue: "", hasItems: true };
  },
  (bytes, item) => put(bytes.code("\x80\x02"), item).code("."),
);
