// Python's marshal, with only the type codes for plain data, which every Python 3 reads.
import { Problem } from "../base/problem.ts";
import type { Value } from "../values/value.ts";
import { type Bytes, recordFormat } from "./records.ts";

/** A long integer is its digits in base 2^15, lowest first, after their count, which carries the sign. */
function putLong(bytes: Bytes, value: number): Bytes {
  const digits: number[] = [];
  for (let rest = Math.abs(value); rest > 0; rest = Math.floor(rest / 32_768)) digits.push(rest % 32_768);
  bytes.code("l").int32(digits.length * Math.sign(value));
  return bytes.fixed(2 * digits.length, (buffer, at) =>
    digits.forEach((digit, index) => buffer.writeUInt16LE(digit, at + 2 * index)),
  );
}

function put(bytes: Bytes, value: Value): Bytes {
  if (value === null) return bytes.code("N");
  if (typeof value === "boolean") return bytes.code(value ? "T" : "F");
  if (typeof value === "string") return bytes.code("u").text(value);
  if (typeof value === "number") {
    if ((value | 0) === value) return bytes.code("i").int32(value);
    return Number.isSafeInteger(value)
      ? putLong(bytes, value)
      : bytes.code("g").fixed(8, (buffer, at) => buffer.writeDoubleLE(value, at));
  }
  if (Array.isArray(value)) return value.reduce<Bytes>(put, bytes.code("[").int32(value.length));
  bytes.code("{");
  for (const [name, member] of Object.entries(value)) put(put(bytes, name), member);
  return bytes.code("0");
}

export const marshal = recordFormat(
  "marshal",
  (_, tail) => {
    if (!tail.endsWith("0")) throw new Problem("it does not end with a whole marshalled dict");
    return { closing: 0, glue: "", hasItems: true };
  },
  put,
);
