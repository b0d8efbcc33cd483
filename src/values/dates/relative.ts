// Reads "3 days ago", "in 1 year and 2 months" and "yesterday" from a text's tokens.
import type { Language } from "./languages.ts";
import type { Meaning, Unit } from "./lexicon.ts";
import type { Token } from "./tokens.ts";

export type Span = Partial<Record<Unit, number>>;

interface Term {
  unit: Unit;
  amount: number;
  /** The sign before its number, and the direction that its unit's form has. */
  sign: number | undefined;
  tense: number | undefined;
  isLabel: boolean;
}

const isUnknown = (token: Token | undefined): boolean =>
  token !== undefined && token.value === undefined && !token.meaning && !token.isTaken;

/** The number at `at`, and how many tokens it takes. */
function amountAt(tokens: Token[], at: number): [amount: number, size: number] | undefined {
  const [token, next] = [tokens[at], tokens[at + 1]];
  if (token?.value === undefined)
    return token?.meaning?.number && next?.meaning?.unit ? [token.meaning.number, 1] : undefined;
  const hasFraction = next?.value !== undefined && /^[.,]$/.test(next.gap) && next.text.length < 3;
  return hasFraction ? [Number(`${token.text}.${next.text}`), 2] : [token.value, 1];
}

function termsOf(tokens: Token[]): Term[] | undefined {
  const terms: Term[] = [];
  const isUnit = (token: Token | undefined): boolean =>
    Boolean(token?.meaning?.unit) && !(token?.isFragment && tokens[tokens.indexOf(token) - 1]?.value === undefined);
  // Some languages put the unit first.
  const unitLeads =
    tokens.findIndex(isUnit) < tokens.findIndex((_, at) => amountAt(tokens, at)) &&
    tokens.filter(isUnit).length <= tokens.filter(({ value }) => value !== undefined).length;
  let pending: { amount: number; sign: number | undefined } | undefined;
  let leading: Meaning | undefined;
  const add = ({ unit, count, tense, label }: Meaning, { amount, sign }: NonNullable<typeof pending>): void => {
    terms.push({
      unit: unit as Unit,
      amount: amount * (count ?? 1),
      sign,
      tense: tense ?? undefined,
      isLabel: Boolean(label),
    });
    [pending, leading] = [undefined, undefined];
  };
  for (let at = 0; at < tokens.length; at++) {
    const token = tokens[at] as Token;
    const [amount, size = 1] = amountAt(tokens, at) ?? [];
    if (amount !== undefined) {
      if (pending) return undefined;
      const mark = /(?:^|\s)([+\-−]) ?$/.exec(token.gap)?.[1];
      // A dash after a word may only part it from the date.
      const isSign =
        mark !== undefined && (at === 0 || !token.gap.endsWith(" ") || tokens[at - 1]?.meaning?.offset === "second 0");
      pending = { amount, sign: isSign ? (mark === "+" ? 1 : -1) : undefined };
      if (leading) add(leading, pending);
      at += size - 1;
    } else if (isUnit(token) && token.meaning) {
      const isPartOfLast = terms.at(-1)?.unit === token.meaning.unit && !unitLeads;
      if (pending) add(token.meaning, pending);
      else if (isPartOfLast || leading?.unit === token.meaning.unit)
        Object.assign(terms.at(-1) ?? {}, token.meaning.tense && { tense: token.meaning.tense });
      else if (unitLeads && !leading) leading = token.meaning;
      // "An hour ago" needs no number, but an unknown word may be one, or "half".
      else if (leading || isUnknown(tokens[at - 1]) || terms.length > 0) return undefined;
      else add(token.meaning, { amount: 1, sign: undefined });
    } else if (
      token.meaning?.unit === null ||
      token.meaning?.month === null ||
      (pending && isUnknown(token)) ||
      (token.meaning?.number && !token.meaning.direction && !token.meaning.isFiller && terms.length > 0)
    )
      return undefined;
  }
  return pending || leading || new Set(terms.map(({ unit, amount }) => `${unit} ${amount >= 10}`)).size < terms.length
    ? undefined
    : terms;
}

/** `isStrict`: the language is only one of many that are tried, so a lone short word proves nothing. */
export function readSpan(
  all: Token[],
  { lexicon, code }: Language,
  guessesForms: boolean,
  isStrict: boolean,
): Span | undefined {
  const tokens = all.filter(({ isTaken }) => !isTaken);
  const offsets = tokens.filter(({ meaning }) => meaning?.offset !== undefined);
  const [keyword] = offsets;
  const directions = new Set(
    tokens.flatMap(({ meaning, isFragment }, at) =>
      meaning?.direction && !(isFragment && !tokens[at - 1]?.meaning?.unit) ? meaning.direction : [],
    ),
  );
  if (keyword && !tokens.some(({ value }) => value !== undefined)) {
    const [unit = "", amount] = keyword.meaning?.offset?.split(" ") ?? [];
    const isAlone = tokens.every(
      (token) =>
        token === keyword ||
        token.isFragment ||
        !(
          token.meaning?.unit ||
          token.meaning?.offset ||
          token.meaning?.month ||
          (token.meaning?.direction && token.key.length > 2)
        ),
    );
    // "Now" and "this week" are words of many a text that is no date.
    const mayHaveOthers = !isStrict && (unit === "day" || unit === "week" || unit === "month") && tokens.length <= 5;
    return unit !== "" && isAlone && (mayHaveOthers || !tokens.some(isUnknown))
      ? { [unit]: Number(amount) }
      : undefined;
  }
  if (offsets.some(({ meaning }) => meaning?.offset !== "second 0" && !meaning?.unit && !meaning?.direction))
    return undefined;
  const hadUnknown = tokens.some(isUnknown);
  for (const token of guessesForms ? tokens.filter(isUnknown) : []) {
    const { unit, count } = lexicon.resembled(token.key, "unit", code !== "en") ?? {};
    const isCounted =
      tokens[tokens.indexOf(token) - 1]?.value !== undefined || !tokens.some(({ value }) => value !== undefined);
    if (unit && !count && isCounted) token.meaning = { unit };
  }
  const terms = tokens.some(({ key }) => /^(half|halbe[nr]?|demie?|media|mezz)$/.test(key))
    ? undefined
    : termsOf(tokens);
  if (!terms?.[0] || directions.size > 1 || (terms.length > 1 && terms.every(({ isLabel }) => isLabel)))
    return undefined;
  if (isStrict && hadUnknown && tokens.some(({ key, meaning }) => meaning?.unit && /^[a-z]{1,2}$/.test(key)))
    return undefined;
  // What is not known between a unit and its direction may change the amount.
  const lastUnit = tokens.findLastIndex(({ meaning }) => meaning?.unit);
  const lastDirection = tokens.findLastIndex(({ meaning }) => meaning?.direction);
  if (tokens.slice(lastUnit, Math.max(lastUnit, lastDirection)).some(isUnknown)) return undefined;
  const tenses = new Set(terms.flatMap(({ sign, tense }) => sign ?? tense ?? []));
  // A unit's form is weak evidence: beside an unknown word, as in "5 min read", it is a length of time.
  const [direction] = directions.size > 0 ? directions : tenses.size === 1 && !tokens.some(isUnknown) ? tenses : [];
  // Lists often give an age with no "ago". Any other word may be a direction that is not known, and 2013 is a year.
  const isAge =
    !hadUnknown &&
    [tokens[0], tokens.at(-1)].every(
      (token) => token?.value !== undefined || token?.meaning?.unit || token?.meaning?.number,
    ) &&
    tokens.some((_, at) => amountAt(tokens, at)) &&
    terms.every(({ unit, amount }) => unit !== "year" || amount < 1000) &&
    !terms.every(({ isLabel }) => isLabel) &&
    (!isStrict || tokens.some(({ key }) => !/^[a-z]{0,2}$/.test(key)));
  const span: Span = {};
  for (const { unit, amount, sign = direction ?? (isAge ? -1 : undefined) } of terms) {
    if (sign === undefined) return undefined;
    span[unit] = (span[unit] ?? 0) + sign * amount;
  }
  return span;
}
