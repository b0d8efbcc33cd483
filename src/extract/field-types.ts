// What each `type` makes of a value. Nothing means that it is unreadable.
import { largestCandidate } from "../document/text/image-source.ts";
import { type DateSettings, needsLocale, readDate } from "../values/dates/date.ts";
import { noteRoughDate } from "../values/dates/rough.ts";
import { decimalMarkOf, readNumber, readPrice } from "../values/number.ts";
import { type ScalarKind, toText, type Value } from "../values/value.ts";
import type { Surroundings } from "../document/document.ts";
import type { Element } from "../document/tree/nodes.ts";
import type { TYPES } from "./field-options.ts";

export interface TypeSettings extends DateSettings {
  forMachines: boolean;
  /** The value is schema.org's, which never groups digits. */
  isSchemaOrg: boolean;
}

/** Where a value was found. */
interface Origin {
  page: Surroundings;
  owner: Element | undefined;
  /** The field that it is for. */
  field: string;
}

interface FieldType {
  kind: ScalarKind;
  read(value: Value, origin: Origin, settings: TypeSettings): Value | undefined;
  /** For a text that it could not read: what would help. */
  advise?(text: string, page: Surroundings, settings: TypeSettings): string | undefined;
}

function asWritten(value: string, { owner }: Origin, { isSchemaOrg }: TypeSettings): number | undefined {
  return /^\d{1,15}\.\d+$/.test(value) && (isSchemaOrg || owner?.attribute("content")?.trim() === value)
    ? Number(value)
    : undefined;
}

const THREE_DECIMALS = /^((US)?[$£] ?)?[1-9]\d{0,2}\.\d{3}(?![\d.,])/;

/** In most prices, three digits after a point are thousands. That is unsure in data, and after an English page's dollar sign. */
function mayHaveThreeDecimals(text: string, { page, owner }: Origin, { locale, forMachines }: TypeSettings): boolean {
  const [amount, sign] = THREE_DECIMALS.exec(text) ?? [];
  if (locale !== undefined || amount === undefined) return false;
  const isData = forMachines || owner === undefined;
  return sign === undefined ? isData && amount === text : isData || /^en\b/i.test(page.language);
}

const LIKE_A_DEBIT = /^\([^()\p{L}]*(\p{Sc} ?\d|\d[.,]\d)[^()\p{L}]*\)$|[.,]\d+-$/u;

/** In a table of accounts, brackets or a minus at the end make an amount negative. In another table they do not. */
function mayBeDebit(text: string, { owner }: Origin): boolean {
  return (owner === undefined || owner.name === "td") && LIKE_A_DEBIT.test(text);
}

function adviceOnNumber(text: string): string | undefined {
  return LIKE_A_DEBIT.test(text) ? "It may be negative. Say how it is meant with replace." : undefined;
}

function number(value: Value, origin: Origin, settings: TypeSettings): Value | undefined {
  if (typeof value !== "string") return typeof value === "number" ? value : undefined;
  if (mayBeDebit(value, origin)) return undefined;
  const { locale, forMachines } = settings;
  const language = locale ?? origin.page.language;
  return (
    asWritten(value, origin, settings) ??
    readNumber(value, locale === undefined && forMachines ? "." : decimalMarkOf(language), language)
  );
}

export const FIELD_TYPES: Record<(typeof TYPES)[number], FieldType> = {
  text: { kind: "text", read: toText },
  // An element is made into these before the other steps, since those need text.
  markdown: { kind: "text", read: toText },
  lines: { kind: "text", read: toText },
  exists: { kind: "boolean", read: (value) => value !== false },
  number: { kind: "number", read: number, advise: adviceOnNumber },
  integer: {
    kind: "integer",
    advise: adviceOnNumber,
    read(value, origin, settings) {
      const found = number(value, origin, settings);
      return typeof found === "number" && !Number.isInteger(found) ? undefined : found;
    },
  },
  price: {
    kind: "number",
    read(value, origin, settings) {
      const { locale } = settings;
      if (typeof value !== "string") return typeof value === "number" ? value : undefined;
      const exact = asWritten(value, origin, settings);
      if (exact !== undefined || mayBeDebit(value, origin) || mayHaveThreeDecimals(value, origin, settings))
        return exact;
      return readPrice(value, locale === undefined ? undefined : decimalMarkOf(locale), locale ?? origin.page.language);
    },
    advise: (text) => (THREE_DECIMALS.test(text) ? "Setting locale would settle such prices." : adviceOnNumber(text)),
  },
  date: {
    kind: "date",
    read(value, { page: { facts, language }, field }, settings) {
      const text = toText(value);
      const { iso, range } = readDate(text, settings, facts.fetchedAt, language) ?? {};
      if (iso !== undefined && range) noteRoughDate((facts.roughDates ??= {}), iso, { text, range, fields: [field] });
      return iso;
    },
    advise: (text, page, settings) =>
      needsLocale(text, settings, page.facts.fetchedAt) ? "Setting locale would settle such dates." : undefined,
  },
  url: {
    kind: "text",
    read(value, { page, owner }) {
      const url = typeof value === "string" ? page.resolve(largestCandidate(value), owner) : null;
      return url && url.protocol !== "javascript:" ? url.href : undefined;
    },
  },
};
