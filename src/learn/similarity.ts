// How nearly a selector's value is the one that is wanted.
import { distance } from "fastest-levenshtein";
import { isEmpty, toText, type Value } from "../values/value.ts";

/** From here on, a value has only been edited. */
export const NEARLY = 0.8;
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
