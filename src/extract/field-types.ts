// What each `type` makes of a value. Nothing means that it is unreadable.
import { parseSrcset } from "srcset";
import { type DateSettings, readDate } from "../values/date.ts";
import { decimalMarkOf, readNumber, readPrice } from "../values/number.ts";
import { type ScalarKind, toText, type Value } from "../values/value.ts";
import type { Surroundings } from "../document/document.ts";
import type { TYPES } from "./field-options.ts";

export interface TypeSettings extends DateSettings {
  forMachines: boolean;
}

interface FieldType {
  kind: ScalarKind;
  read(value: Value, page: Surroundings, settings: TypeSettings): Value | undefined;
}

function number(value: Value, page: Surroundings, { locale, forMachines }: TypeSettings): Value | undefined {
  if (typeof value !== "string") return typeof value === "number" ? value : undefined;
  return readNumber(value, locale === undefined && forMachines ? "." : decimalMarkOf(locale ?? page.language));
}

function largestCandidate(text: string): string {
  if (!/\s\d+(\.\d+)?[wx]\s*(,|$)/.test(text)) return text;
  const candidates = parseSrcset(text).map(({ url, width, density }) => ({ url, size: width ?? density ?? 1 }));
  return candidates.toSorted((a, b) => b.size - a.size)[0]?.url ?? text;
}

export const FIELD_TYPES: Record<(typeof TYPES)[number], FieldType> = {
  text: { kind: "text", read: toText },
  exists: { kind: "boolean", read: (value) => value !== false },
  number: { kind: "number", read: number },
  integer: {
    kind: "integer",
    read(value, page, settings) {
      const found = number(value, page, settings);
      return typeof found === "number" && !Number.isInteger(found) ? undefined : found;
    },
  },
  price: {
    kind: "number",
    read(value, _, { locale }) {
      if (typeof value !== "string") return typeof value === "number" ? value : undefined;
      return readPrice(value, locale === undefined ? undefined : decimalMarkOf(locale));
    },
  },
  date: {
    kind: "date",
    read: (value, page, settings) => readDate(toText(value), settings, page.facts.fetchedAt, page.language),
  },
  url: {
    kind: "text",
    read(value, page) {
      const url = typeof value === "string" ? page.resolve(largestCandidate(value)) : null;
      return url && url.protocol !== "javascript:" ? url.href : undefined;
    },
  },
};
