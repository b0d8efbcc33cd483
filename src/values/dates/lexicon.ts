// The words of one language that have to do with dates, and what each may mean.

export const UNITS = ["year", "month", "week", "day", "hour", "minute", "second"] as const;
export type Unit = (typeof UNITS)[number];
export type Calendar = "gregory" | "persian" | "islamic-umalqura";

/** A word may mean several of these. Where it would mean two of one kind, that kind is `null`. */
export interface Meaning {
  month?: number | null;
  calendar?: Calendar | null;
  isWeekday?: true;
  /** From 1 for Monday. */
  weekday?: number | null;
  /** An era, as the years to add to its own. */
  era?: number | null;
  unit?: Unit | null;
  /** How many of the unit it stands for, as a dual or "decade" does. */
  count?: number | null;
  /** The direction that this form of a unit has by itself. */
  tense?: number | null;
  direction?: number | null;
  /** As "yesterday" is: `UNIT OFFSET`. */
  offset?: string | null;
  number?: number | null;
  /** The hours of the day that it may be said of. */
  hours?: number[];
  /** The time that it stands for by itself. */
  hour?: number | null;
  /** It stands beside this part in a date, or beside an hour. */
  label?: "year" | "month" | "day" | null;
  isClock?: true;
  isFiller?: true;
}

const FOLDED = /(?<=[\p{sc=Latin}\p{sc=Greek}\p{sc=Cyrillic}\p{sc=Arabic}\p{sc=Hebrew}])\p{Mn}+/gu;

/** Letters that are written in more than one way. */
const SPELLINGS: Record<string, string> = { ı: "i", ς: "σ", ی: "ي", ک: "ك", म्: "ं", न्: "ं", "़": "", ণ: "ন" };
const SPELT = new RegExp(Object.keys(SPELLINGS).join("|"), "g");

/** Writers differ in case, accents, dots and spaces. */
export function keyOf(word: string): string {
  if (/^[a-zA-Z]*$/.test(word)) return word.toLowerCase();
  const bare = word.normalize("NFKD").toLowerCase().replaceAll(FOLDED, "").normalize("NFC");
  return bare.replaceAll(/[^\p{L}\p{M}]|[ʹ-ʿ]/gu, "").replaceAll(SPELT, (letter) => SPELLINGS[letter] ?? "");
}

export class Lexicon {
  readonly words = new Map<string, Meaning>();
  longest = 0;

  add(phrase: string, meaning: Meaning): void {
    const key = keyOf(phrase);
    if (key === "") return;
    const known: Record<string, unknown> = { ...this.words.get(key) };
    for (const [kind, value] of Object.entries(meaning)) {
      if (kind === "hours") known.hours = [...((known.hours as number[] | undefined) ?? []), ...(value as number[])];
      else if (value !== undefined) known[kind] = known[kind] === undefined || known[kind] === value ? value : null;
    }
    this.words.set(key, known);
    this.longest = Math.max(this.longest, key.length);
  }

  get(phrase: string): Meaning | undefined {
    return this.words.get(keyOf(phrase));
  }

  /** For a word that is not listed: the one month or unit of which it is the start or, if `inflects`, another form. */
  resembled<Kind extends "month" | "unit">(key: string, kind: Kind, inflects: boolean): Meaning | undefined {
    let [best, found]: [number, Meaning | undefined] = [0, undefined];
    for (const [word, meaning] of key.length >= 3 ? this.words : []) {
      if (!meaning[kind]) continue;
      let shared = 0;
      while (shared < key.length && key[shared] === word[shared]) shared++;
      const isForm =
        inflects && shared >= (kind === "unit" ? 3 : 4) && shared >= word.length - 2 && shared >= key.length - 3;
      if ((shared < key.length && !isForm) || shared < best) continue;
      found = shared > best || found?.[kind] === meaning[kind] ? meaning : undefined;
      best = shared;
    }
    return found;
  }
}
