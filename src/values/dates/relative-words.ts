// A language's words for "3 days ago" and "tomorrow", learnt from the phrases that `Intl` writes.
import { keyOf, type Lexicon, type Unit, UNITS } from "./lexicon.ts";
import { UNSPACED } from "./tokens.ts";

const STYLES = ["long", "short", "narrow"] as const;

interface Phrase {
  unit: Unit;
  direction: number;
  /** Its number, if it does not write one. */
  count: number | undefined;
  /** The words before the number, and after it. */
  sides: string[][];
}

/** One number for each of the language's plural forms. */
function samplesOf(locale: string): number[] {
  const rules = new Intl.PluralRules(locale);
  return [
    ...new Map([1.5, 100, 21, 20, 11, 7, 5, 4, 3, 2, 1].map((count) => [rules.select(count), count])).values(),
    13,
  ];
}

function sidesOf(parts: { type: string; value: string }[]): string[] {
  return parts
    .map(({ type, value }) => (/^(integer|decimal|fraction)$/.test(type) ? "\0" : value))
    .join("")
    .split(/\0+/);
}

function addPlainUnits(lexicon: Lexicon, locale: string, samples: number[]): void {
  const names = new Intl.DisplayNames(locale, { type: "dateTimeField", fallback: "none" });
  for (const unit of UNITS) {
    lexicon.add(names.of(unit === "week" ? "weekOfYear" : unit) ?? "", { unit });
    // The narrow forms give `m` for both months and minutes.
    for (const unitDisplay of ["long", "short"] as const) {
      const format = new Intl.NumberFormat(locale, { style: "unit", unit, unitDisplay });
      for (const count of samples) {
        const sides = sidesOf(format.formatToParts(count));
        if (sides.length > 1 && !(keyOf(sides.join("")) === "m")) for (const side of sides) lexicon.add(side, { unit });
      }
    }
  }
}

/** Where words are not spaced, the unit's own name parts them. */
function wordsOf(text: string, unit: Unit, lexicon: Lexicon): string[] {
  return text
    .split(/\s+/)
    .map(keyOf)
    .filter(Boolean)
    .flatMap((word) => {
      for (let size = UNSPACED.test(word) ? word.length : 0; size > 0; size--)
        for (let at = 0; at + size <= word.length; at++)
          if (lexicon.words.get(word.slice(at, at + size))?.unit === unit)
            return [word.slice(0, at), word.slice(at, at + size), word.slice(at + size)].filter(Boolean);
      return word;
    });
}

function phrasesOf(lexicon: Lexicon, locale: string, samples: number[]): Phrase[] {
  return STYLES.flatMap((style) => {
    const format = new Intl.RelativeTimeFormat(locale, { style, numeric: "always" });
    return UNITS.flatMap((unit) =>
      [-1, 1].flatMap((direction) =>
        samples.flatMap((count) => {
          const sides = sidesOf(format.formatToParts(direction * count, unit));
          // "-3 d" is what a language with no phrase of its own gets.
          if (/[-−+]/.test(sides[0] ?? "") && sides[0]?.length === 1 && /^ ?(y|m|w|d|h|min|s)$/.test(sides[1] ?? ""))
            return [];
          return {
            unit,
            direction,
            count: sides.length > 1 ? undefined : count,
            sides: sides.map((side) => wordsOf(side, unit, lexicon)),
          };
        }),
      ),
    );
  });
}

/** A word that goes with one unit names it. One that goes with several gives the direction, or nothing. */
function addPhrases(lexicon: Lexicon, phrases: Phrase[]): void {
  const uses = new Map<string, { units: Set<Unit>; directions: number[]; counts: Set<number | undefined> }>();
  const useOf = (word: string): NonNullable<ReturnType<typeof uses.get>> =>
    uses.getOrInsertComputed(word, () => ({ units: new Set(), directions: [], counts: new Set() }));
  for (const { unit, direction, count, sides } of phrases) {
    for (const use of sides.flat().map(useOf)) {
      use.units.add(unit);
      use.directions.push(direction);
      use.counts.add(count);
    }
  }
  // Some languages have a stray phrase with the other direction's word.
  const tells = (word: string, direction: number): boolean => {
    const { directions } = useOf(word);
    return directions.filter((one) => one === direction).length >= 0.9 * directions.length;
  };
  const plain = new Set([...uses.keys()].filter((word) => lexicon.words.get(word)?.unit));
  const isUnit = (word: string): boolean => useOf(word).units.size < (UNSPACED.test(word) && !plain.has(word) ? 2 : 3);
  for (const { unit, direction, count, sides } of phrases) {
    const runs = sides
      .flatMap((side) =>
        side
          .map((word) => (isUnit(word) ? `\0${word}\0` : `${word} `))
          .join("")
          .split("\0"),
      )
      .filter(Boolean);
    const others = runs.filter((run) => run.endsWith(" "));
    const telling = others.filter((run) =>
      run
        .trim()
        .split(" ")
        .some((word) => tells(word, direction)),
    );
    for (const run of others)
      if (
        telling.includes(run) ||
        !run
          .trim()
          .split(" ")
          .some((word) => tells(word, -direction))
      )
        lexicon.add(run, telling.includes(run) ? { direction } : { isFiller: true });
    for (const word of runs.filter((run) => !run.endsWith(" "))) {
      const { counts } = useOf(word);
      const tense =
        telling.length === 0 && (plain.has(word) ? direction > 0 && runs.length === 1 : tells(word, direction))
          ? direction
          : undefined;
      const isPart = !plain.has(word) && runs.some((run) => plain.has(run));
      if (isPart)
        lexicon.add(
          word,
          tells(word, direction) && count === undefined
            ? { direction }
            : count === 1
              ? { number: 1 }
              : { isFiller: true },
        );
      else lexicon.add(word, { unit, tense, count: counts.size === 1 && count !== 1 ? count : undefined });
    }
  }
}

export function addRelativeWords(lexicon: Lexicon, locale: string): void {
  const samples = samplesOf(locale);
  addPlainUnits(lexicon, locale, samples);
  addPhrases(lexicon, phrasesOf(lexicon, locale, samples));
  for (const style of ["long", "short"] as const) {
    const format = new Intl.RelativeTimeFormat(locale, { style, numeric: "auto" });
    for (const unit of UNITS) {
      for (const offset of [-2, -1, 0, 1, 2]) {
        const phrase = format.format(offset, unit);
        if (!/\p{N}/u.test(phrase)) lexicon.add(phrase, { offset: `${unit} ${offset}` });
      }
    }
  }
  lexicon.add(new Intl.ListFormat(locale).format(["1", "2"]), { isFiller: true });
}
