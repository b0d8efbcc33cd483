import { Tokenizer } from "htmlparser2";

const NAME_STATES = ["stateInTagName", "stateInAttributeName", "stateInClosingTagName"] as const;
/** Of the characters that can end a name, `>` has the highest code. */
const HIGHEST_END = 62;

interface Internals extends Record<(typeof NAME_STATES)[number], (this: Internals, code: number) => void> {
  buffer: string;
  index: number;
  fastForwardTo(this: Internals, code: number): boolean;
}

/** It must be given the whole page in one write. */
export class SkippingTokenizer extends Tokenizer {}

const internals = SkippingTokenizer.prototype as unknown as Internals;

// The tokenizer skips text a character at a time; the engine's own search is several times faster.
internals.fastForwardTo = function (code) {
  const found = this.buffer.indexOf(String.fromCharCode(code), this.index + 1);
  this.index = found < 0 ? this.buffer.length - 1 : found;
  return found >= 0;
};

for (const name of NAME_STATES) {
  const state = internals[name];
  internals[name] = function (first) {
    const { buffer } = this;
    let code = first;
    let { index } = this;
    while (code > HIGHEST_END && index + 1 < buffer.length) code = buffer.charCodeAt(++index);
    this.index = index;
    state.call(this, code);
  };
}
