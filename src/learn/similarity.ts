// How nearly a selector's value is the one that is wanted.
import { distance } from "fastest-levenshtein";
import { isEmpty, toList, toText, type Value } from "../values/value.ts";

/** From here on, a value has only been edited. */
export const NEARLY = 0.8;
/** Above this, it differs only in case or in the shape of its quotes. */
export const EXACT = 0.98;
const LONGEST_COMPARED = 2000;

/** Leaves out what a reader cannot tell apart, and what a style sheet may change: spaces, case and the shape of quotes. */
export function fold(text: string): string {
  if (!/[^\t-~]/.test(text)) return text.replaceAll(/\s+/g, "").toLowerCase();
  return text
    .normalize("NFKC")
    .toLowerCase()
    .replaceAll(/[\s\p{Cf}]+/gu, "")
    .replaceAll(/[‘’]/g, "'")
    .replaceAll(/[“”]/g, '"')
    .replaceAll(/[‐-―]/g, "-");
}

/** With other digits it is another value, however much else is the same. */
function textSimilarity(first: string, second: string): number {
  if (first === second) return 1;
  const [a, b] = [fold(first), fold(second)];
  if (a === b) return first.replaceAll(/\s/g, "") === second.replaceAll(/\s/g, "") ? 1 : 0.99;
  const [shorter, longer] = [Math.min(a.length, b.length), Math.max(a.length, b.length)];
  if (2 * shorter < longer) return 0;
  const edits = distance(a.slice(0, LONGEST_COMPARED), b.slice(0, LONGEST_COMPARED));
  const share = Math.min(0.95, 1 - edits / Math.min(longer, LONGEST_COMPARED), shorter / longer);
  return longer < 100 && a.replaceAll(/\D/g, "") !== b.replaceAll(/\D/g, "") ? share * 0.75 : share;
}

/** From 0 to 1. Lists are compared by the members that they share. */
export function similarity(got: Value | undefined, wanted: Value | undefined): number {
  if (isEmpty(got) || isEmpty(wanted)) return Number(isEmpty(got) && isEmpty(wanted));
  if (typeof got === "string" && typeof wanted === "string") return textSimilarity(got, wanted);
  if (!Array.isArray(got) || !Array.isArray(wanted)) return Number(toText(got) === toText(wanted));
  if (got.length > 3 * wanted.length + 3) return 0;
  const inTurn =
    got.length === wanted.length ? got.reduce<number>((sum, one, at) => sum + similarity(one, wanted[at]), 0) : 0;
  if (inTurn >= 0.95 * wanted.length) return inTurn / wanted.length;
  const left = new Set(wanted.map((member) => fold(toText(member))));
  const others = got.filter((member) => !left.delete(fold(toText(member))));
  const edited = others
    .slice(0, 20)
    .filter(
      (member) =>
        typeof member === "string" && [...left].slice(0, 20).some((one) => textSimilarity(member, one) >= NEARLY),
    );
  return Math.min(0.95, (2 * (got.length - others.length + 0.9 * edited.length)) / (got.length + wanted.length));
}

const [GRAM, LONG_TEXT, REWRITTEN] = [4, 80, 0.42];

/** The share of their short runs of letters that two texts have in common. */
export function overlap(first: string, second: string): number {
  const [a, b] = [first, second].map((text) => {
    const letters = fold(text).slice(0, 4 * LONGEST_COMPARED);
    return new Set(
      Array.from({ length: Math.max(1, letters.length - GRAM + 1) }, (_, at) => letters.slice(at, at + GRAM)),
    );
  }) as [Set<string>, Set<string>];
  return (2 * [...a].filter((gram) => b.has(gram)).length) / (a.size + b.size);
}

/** The same, for a value from an earlier day. A long text that has been rewritten is still nearly that text. */
export function resemblance(got: Value | undefined, wanted: Value | undefined): number {
  const share = similarity(got, wanted);
  const [own, old] = [toList(got), toList(wanted)];
  const isText = (member: Value): boolean => typeof member === "string" && !/^https?:/.test(member);
  const [a, b] = [own.map(toText).join(), old.map(toText).join()];
  if (share > 0.95 || !old.every(isText) || b.length < LONG_TEXT || a.length > 3 * b.length) return share;
  const common = overlap(a, b) * (Math.min(own.length, old.length) / Math.max(own.length, old.length)) ** 0.3;
  return common < REWRITTEN ? Math.min(share, 0.79) : NEARLY + (0.15 * (common - REWRITTEN)) / (1 - REWRITTEN);
}
