// A text as its numbers and words, each with what stands before it.
import { keyOf, type Lexicon, type Meaning } from "./lexicon.ts";

export const UNSPACED =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\p{sc=Tibetan}]/u;

export interface Token {
  /** As written. */
  text: string;
  /** The spaces and marks between it and the token before. */
  gap: string;
  /** For digits. */
  value: number | undefined;
  key: string;
  meaning: Meaning | undefined;
  /** It was found inside some longer word. */
  isFragment: boolean;
  /** It has been read as a part of the date. */
  isTaken: boolean;
}

export type Piece = Pick<Token, "text" | "gap" | "value" | "key">;

const PIECE = /([^\p{L}\p{M}\d]*)(?:(\d+)|([\p{L}\p{M}]+))/gu;
const MOST_WORDS = 6;

export function piecesOf(text: string): Piece[] {
  const pieces: Piece[] = [];
  PIECE.lastIndex = 0;
  for (let match; (match = PIECE.exec(text));) {
    const [, gap = "", digits, word = ""] = match;
    pieces.push({
      text: digits ?? word,
      gap,
      value: digits === undefined ? undefined : Number(digits),
      key: keyOf(word),
    });
  }
  return pieces;
}

const tokenOf = ({ text, gap, value, key }: Piece, meaning: Meaning | undefined, isFragment = false): Token => ({
  text,
  gap,
  value,
  key,
  meaning,
  isFragment,
  isTaken: false,
});

/** After a number, "week ago" is a unit and a direction, though by itself it is "last week". */
function lookUp({ words }: Lexicon, key: string, isCounted: boolean): Meaning | undefined {
  const meaning = words.get(key);
  return isCounted && meaning?.offset && !meaning.unit && !meaning.offset.startsWith("day") ? undefined : meaning;
}

/** Takes the longest known word at each place. */
function split({ key, gap }: Piece, lexicon: Lexicon, isCounted: boolean): Token[] {
  const { words, longest } = lexicon;
  const tokens: Token[] = [];
  for (let at = 0; at < key.length;) {
    let size = Math.min(longest, key.length - at);
    while (size > 1 && !lookUp(lexicon, key.slice(at, at + size), isCounted && at === 0)) size--;
    const part = key.slice(at, at + size);
    tokens.push(tokenOf({ text: part, key: part, gap: at === 0 ? gap : "", value: undefined }, words.get(part)));
    at += size;
  }
  for (const [index, token] of tokens.entries())
    token.isFragment = [tokens[index - 1], tokens[index + 1]].some((other) => other && !other.meaning);
  return tokens;
}

export function tokensOf(pieces: Piece[], lexicon: Lexicon): Token[] {
  const tokens: Token[] = [];
  for (let at = 0; at < pieces.length; at++) {
    const piece = pieces[at] as Piece;
    const isCounted = pieces[at - 1]?.value !== undefined;
    let [key, meaning, last] = [piece.key, lookUp(lexicon, piece.key, isCounted), at];
    // Several words may make one phrase.
    for (
      let next = at + 1, joined = key;
      key !== "" && next < at + MOST_WORDS && pieces[next]?.key && joined.length < lexicon.longest;
      next++
    ) {
      const longer = lookUp(lexicon, (joined += pieces[next]?.key ?? ""), isCounted);
      if (longer) [key, meaning, last] = [joined, longer, next];
    }
    const isUnspaced = !meaning && key.charCodeAt(0) > 0xdff && UNSPACED.test(key);
    if (isUnspaced && key.length > 3) meaning = lexicon.resembled(key, "month", false);
    if (isUnspaced && !meaning) tokens.push(...split(piece, lexicon, isCounted));
    else tokens.push(tokenOf({ ...piece, key }, meaning));
    at = last;
  }
  return tokens;
}
