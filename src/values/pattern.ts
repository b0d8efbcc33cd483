import { createContext, Script } from "node:vm";
import { isMainThread } from "node:worker_threads";
import { once } from "../base/lazy.ts";
import { PlacedProblem } from "../schema/place.ts";
import { codeOf, messageOf, Problem } from "../base/problem.ts";
import { formatDuration } from "./units.ts";

/** How long the patterns, selectors and expressions of one page or item may run. */
export const RUNAWAY_MS = 10_000;

/** Unicode mode refuses harmless escapes such as `\-`, so only patterns that need it get it. */
export function unicodeFlagFor(source: string): string {
  return /\\[pP]\{|\\u\{|[\u{10000}-\u{10ffff}]/u.test(source) ? "u" : "";
}

/** A user's regular expression. A leading `(?i)`, `(?s)` or `(?m)` sets flags, as in most other languages. */
export function compilePattern(written: string, flags = ""): RegExp {
  const [, inline = "", source = ""] = /^(?:\(\?([ims]+)\))?(.*)$/s.exec(written) ?? [];
  if (/(?<!\\)\\[AZz]/.test(source))
    throw new Problem("Here, \\A and \\Z would match the letters A and Z.", "Write ^ and $.");
  try {
    return new RegExp(source, flags + inline + unicodeFlagFor(source));
  } catch (error) {
    const fix = source.includes("(?P<")
      ? "Write a named group as (?<name>…)."
      : "Put \\ before any of ( ) [ ] * + ? that stands for itself.";
    throw new Problem(`This is not a regular expression: ${messageOf(error).split(": ").at(-1)?.toLowerCase()}.`, fix);
  }
}

const sandbox = once(() => ({ context: createContext({}), call: new Script("work()") }));

/** Runs synchronous work that may never end, on a thread that cannot be thrown away. */
function withinTimeLimit<T>(work: () => T): T {
  const { context, call } = sandbox();
  context.work = work;
  try {
    return call.runInContext(context, { timeout: RUNAWAY_MS }) as T;
  } catch (error) {
    if (codeOf(error) !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    throw new PlacedProblem(`a regular expression ran for more than ${formatDuration(RUNAWAY_MS)}`);
  }
}

/** Only a repeated group, or many repeats in a row, can take long on a field's text. The time limit is too dear for the rest. */
function mayRunAway(pattern: RegExp, text: string): boolean {
  const repeats = pattern.source.match(/[*+{?]/g)?.length ?? 0;
  return /\)[*+{]/.test(pattern.source) || (text.length + 1) ** (repeats + 1) > 1e9;
}

export function matches(pattern: RegExp, text: string): boolean {
  return guarded(pattern, text, () => pattern.test(text));
}

/** Applies a pattern to text through `work`. A worker thread needs no guard here: its pool replaces it if it sticks. */
export function guarded<T>(pattern: RegExp, text: string, work: () => T): T {
  return isMainThread && mayRunAway(pattern, text) ? withinTimeLimit(work) : work();
}
