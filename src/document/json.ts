import { messageOf, Problem } from "../base/problem.ts";
import type { Value } from "../values/value.ts";

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** Integers too large for a double stay whole, as text. */
export function parseJson(text: string): Value | Problem {
  const quote = (token: string): string =>
    /^-?\d{16,}$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token;
  try {
    const value = JSON.parse(text) as Value;
    return /(?<![\d."])\d{16}/.test(text) ? (JSON.parse(text.replaceAll(STRING_OR_NUMBER, quote)) as Value) : value;
  } catch (error) {
    return new Problem(messageOf(error));
  }
}
