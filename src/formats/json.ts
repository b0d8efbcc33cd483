import { Problem } from "../base/problem.ts";
import { type Format, trailingSpace } from "./format.ts";

function escape(character: string): string {
  return character.replaceAll(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export const json: Format = {
  endings: ["json"],
  isText: true,
  escape,
  reopen(head, tail) {
    const closing = /[ \t\r\n]*\][ \t\r\n]*$/.exec(tail);
    if (!closing || !/^\s*\[/.test(head)) throw new Problem("it is not one whole JSON array");
    return { closing: closing[0].length, glue: "", hasItems: tail[closing.index - 1] !== "[" };
  },
  async open(emit, _, from) {
    let hasItems = from?.hasItems ?? false;
    if (!from) await emit("[");
    return {
      write(items) {
        const text = `${hasItems ? "," : ""}\n${items.map((item) => JSON.stringify(item)).join(",\n")}`;
        hasItems = true;
        return emit(text);
      },
      end: () => emit(hasItems ? "\n]\n" : "]\n"),
    };
  },
};

export const jsonl: Format = {
  endings: ["jsonl", "jl", "ndjson"],
  isText: true,
  escape,
  reopen(head, tail) {
    if (!/^\s*\{/.test(head) || !/\}\s*$/.test(tail))
      throw new Problem("it does not begin and end with a whole line of JSON");
    return { closing: trailingSpace(tail), glue: "\n", hasItems: true };
  },
  open: (emit) =>
    Promise.resolve({
      // JSON.stringify leaves the C1 controls, which a terminal may obey.
      write: (items) =>
        emit(`${items.map((item) => JSON.stringify(item)).join("\n")}\n`.replaceAll(/[\x7f-\x9f]/g, escape)),
      end: () => Promise.resolve(),
    }),
};
