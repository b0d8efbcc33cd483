// The selector finder: from examples to the field that gives them and is the likeliest to last.
import type { Locale } from "../document/document.ts";
import type { FieldOptions } from "../extract/field-options.ts";
import { isEmpty, toList, toText, type Value } from "../values/value.ts";
import { type Candidate, candidatesFor, type Example } from "./candidates.ts";
import { readerOf } from "./reading.ts";
import { fold, NEARLY, resemblance, similarity } from "./similarity.ts";
import { wordsOf } from "./steps.ts";

export interface Search {
  /** The field's name and any other words that a fitting mark may have. */
  name: string;
  /** The keys that it may have besides its source. Each table is tried. */
  steps: FieldOptions[];
  locale?: Locale;
  /** The values of the item's other fields, which are no labels. */
  others?: Value[];
  /** The values are from an earlier day. */
  mayHaveChanged?: boolean;
}

export interface Finding extends Candidate {
  /** What it gives for each example. */
  values: Value[];
  /** How many of the examples that have a value it gives. */
  right: number;
  /** It does not rely on the right match being the first of several. */
  isUnique: boolean;
}

const [EXAMPLES_SEARCHED, MOST_TRIED] = [3, 1200];
const [AMBIGUITY, LONGEST_CUT] = [3, 40];

/** A wrong value is worse than none. */
function scoreOf(got: Value, { value }: Example, { mayHaveChanged }: Search): number {
  if (isEmpty(value)) return isEmpty(got) ? 0 : -0.3;
  const share = (mayHaveChanged ? resemblance : similarity)(got, value);
  return share >= NEARLY ? share : isEmpty(got) ? 0 : -0.2;
}

function uniqueCandidates(
  examples: Example[],
  { name, steps, locale = {}, others = [], mayHaveChanged = false }: Search,
): Candidate[] {
  const values = [...examples.map(({ value }) => value), ...others].flat().map((value) => fold(toText(value)));
  const wish = { words: new Set(wordsOf(name)), values: values.filter(Boolean), locale, mayHaveChanged };
  const all = new Map<string, Candidate>();
  let searched = 0;
  for (const example of examples.filter(({ value }) => !isEmpty(value)).slice(0, 4 * EXAMPLES_SEARCHED)) {
    const found = steps.flatMap((own, rank) =>
      candidatesFor(example, { ...wish, steps: own }).map(({ options, cost }) => ({ options, cost: cost + rank / 10 })),
    );
    const own = toList(example.value)
      .map((value) => fold(toText(value)))
      .filter(({ length }) => length > 3);
    for (const one of found) {
      const [key, select] = [JSON.stringify(one.options), fold(toText(one.options.select))];
      const holdsValue = own.some((value) => select.includes(value) && !wish.words.has(value));
      const isNewCut = one.options.regex !== steps[0]?.regex;
      // The words around a value may be another field's value, which other pages do not have.
      const pattern = fold(one.options.regex ?? "");
      if (isNewCut && wish.values.some((value) => /\p{L}{4}/u.test(value) && pattern.includes(value))) continue;
      // A long text that has grown by a sentence must not be cut back to what it was.
      if (isNewCut && mayHaveChanged && own.join().length > LONGEST_CUT) continue;
      if (!holdsValue && one.cost < (all.get(key)?.cost ?? Infinity)) all.set(key, one);
    }
    if (found.length > 0 && ++searched === EXAMPLES_SEARCHED) break;
  }
  return [...all.values()].toSorted((a, b) => a.cost - b.cost);
}

function isUnique({ options }: Candidate, examples: Example[], locale: Locale | undefined): boolean {
  if (options.all || options.split !== undefined || options.jsonld !== undefined) return true;
  const read = readerOf({ ...options, all: true, join: undefined }, locale);
  return examples.every((example) => new Set(toList(read(example)).map(toText)).size <= 1);
}

/** Gives nothing if no selector gives any of the values. */
export function findField(examples: Example[], search: Search): Finding | undefined {
  const wanted = examples.filter(({ value }) => !isEmpty(value)).length;
  let best: (Finding & { score: number }) | undefined;
  for (const candidate of uniqueCandidates(examples, search).slice(0, MOST_TRIED)) {
    if (best && best.score === wanted && best.cost <= candidate.cost) break;
    const [read, values]: [ReturnType<typeof readerOf>, Value[]] = [readerOf(candidate.options, search.locale), []];
    let [score, left] = [0, wanted];
    for (const example of examples) {
      if (score + left < (best?.score ?? 0.5)) break;
      values.push(read(example));
      score += scoreOf(values.at(-1) ?? null, example, search);
      left -= Number(!isEmpty(example.value));
    }
    if (
      values.length < examples.length ||
      score < (best?.score ?? 0.5) ||
      (score === best?.score && best.cost <= candidate.cost)
    )
      continue;
    const isAlone = isUnique(candidate, examples, search.locale);
    const cost = candidate.cost + (isAlone ? 0 : AMBIGUITY);
    const right = examples.filter((example, index) => scoreOf(values[index] ?? null, example, search) > 0).length;
    if (!best || score > best.score || cost < best.cost)
      best = { options: candidate.options, cost, values, right, isUnique: isAlone, score };
  }
  return best;
}
