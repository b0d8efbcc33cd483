import { distance } from "fastest-levenshtein";

function fold(name: string): string {
  return name.toLowerCase().replaceAll(/[-_ ]/g, "");
}

/** Swapped letters are one slip, not two. */
function letters(name: string): string {
  return name.split("").toSorted().join("");
}

/** The candidate that `name` most likely misspells, if any is near enough. */
export function nearest(name: string, candidates: Iterable<string>): string | undefined {
  const typed = fold(name);
  let best: string | undefined;
  let least = Math.max(typed.length > 3 ? 2 : 1, typed.length / 3) + 0.5;
  for (const candidate of candidates) {
    const known = fold(candidate);
    const contained = Math.min(typed.length, known.length) > 3 && (known.includes(typed) || typed.includes(known));
    const gap = Math.min(
      distance(typed, known),
      contained ? 2 : Infinity,
      letters(typed) === letters(known) ? 1 : Infinity,
    );
    if (gap < least) [best, least] = [candidate, gap];
  }
  return best;
}

/** The fix for an unknown name: the nearest one, or else all of them. */
export function suggest(name: string, candidates: Iterable<string>, plural: string): string | undefined {
  const all = [...candidates];
  const near = nearest(name, all);
  if (near !== undefined) return `Did you mean "${near}"?`;
  return all.length > 0 ? `The ${plural} here are: ${all.join(", ")}.` : undefined;
}
