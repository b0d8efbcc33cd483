import { entryOf, once } from "../base/lazy.ts";

export type DecimalMark = "." | ",";

const SPACED = String.raw`\d{1,3}(?:[ \u00a0\u2009\u202f'’]\d{3}(?!\d))+(?:[.,]\d+)?`;
const MARKED = String.raw`\d+(?:[.,]\d+)*`;
const HEADLESS = String.raw`(?<![\p{sc=Latin}\p{sc=Cyrillic}\d.,]|\p{L}(?=,))[.,]\d+`;

const SCALES: Record<string, number> = {
  k: 3,
  thousand: 3,
  lakh: 5,
  lakhs: 5,
  m: 6,
  mio: 6,
  million: 6,
  millions: 6,
  millionen: 6,
  crore: 7,
  crores: 7,
  b: 9,
  bn: 9,
  billion: 9,
  mrd: 9,
  milliarden: 9,
  billionen: 12,
};
const SCALE = `(?:${Object.keys(SCALES)
  .map(
    (word) => (word.length > 2 ? " ?" : "") + word.replaceAll(/./g, (letter) => `[${letter}${letter.toUpperCase()}]`),
  )
  .join("|")})(?![\\p{L}\\d])`;
const NUMBER = new RegExp(
  String.raw`(${SPACED}|${MARKED}|${HEADLESS})(?:[eE]([-+]?\d{1,3})(?!\w))?(?:\s?([十百千]?[万萬亿億]{1,2}|[千百](?=[元円块]))|(${SCALE}))?`,
  "gu",
);
const SIGN_BEFORE =
  /(?:(?<![\p{sc=Latin}\p{sc=Cyrillic}\d-])|(?<=^(?:CHF|EUR|USD|GBP)))[-−–](?:[A-Z]{0,2}\p{Sc}\s?)?$/u;
const POWERS: Record<string, number> = { 十: 1, 百: 2, 千: 3, 万: 4, 萬: 4, 亿: 8, 億: 8 };
const CURRENCY_WORDS = String.raw`RMB|[kK]r|zł|Kč|Ft|lei|лв|руб\p{L}*|р|грн|R[sp]|RM|Fr|TL|[dD]ollars?|[eE]uros?|eur|usd|[pP]ounds?|[yY]uan|[yY]en`;

const currency = once(() => {
  // These codes are also words, which shops like to write in capitals.
  const codes = Intl.supportedValuesOf("currency").filter((code) => !/^(ALL|TOP|CUP|MOP|SOS)$/.test(code));
  const word = `(?:${codes.join("|")}|${CURRENCY_WORDS})`;
  return {
    before: new RegExp(String.raw`(?:\p{Sc}|(?<![\p{sc=Latin}\p{sc=Cyrillic}])${word}\.?)\s*[-−]?$`, "u"),
    // In "3 $5" the sign belongs to the 5.
    after: new RegExp(
      String.raw`^(?:[.,][-–]+)?\s*(?:\p{Sc}(?!\d)|[美欧港日]?[元円块圆원]|${word}(?![\p{sc=Latin}\p{sc=Cyrillic}]))`,
      "u",
    ),
  };
});

const decimalMarks = new Map<string, DecimalMark>();

/** Pages say anything in `lang`; what is no language counts as English. */
export function decimalMarkOf(locale: string): DecimalMark {
  if (!/^[a-z]{2,3}(?:[-_][a-z]{4})?(?:[-_](?:[a-z]{2}|\d{3}))?$/i.test(locale)) return ".";
  return entryOf(decimalMarks, locale, () =>
    (1.5).toLocaleString(locale.replaceAll("_", "-")).includes(",") ? "," : ".",
  );
}

/** Full-width, Arabic, Persian and Devanagari digits and marks, as ASCII. */
export function asciiDigits(text: string): string {
  return text.replaceAll(/[０-９．－＄٠-٩۰-۹०-९٫٬]|(?<=[\d０-９])，(?=[\d０-９]{3}(?![\d０-９]))/g, (char) => {
    const code = char.charCodeAt(0);
    if (code > 0xff00) return String.fromCharCode(code - 0xfee0);
    if (char === "٫" || char === "٬") return char === "٫" ? "." : "'";
    return String(code > 0x900 ? code - 0x966 : code & 0xf);
  });
}

/** Digits with at most a decimal point; nothing if the marks fit no convention, as in a date or a version. */
function plainDigits(written: string, decimal: DecimalMark | undefined): string | undefined {
  const parts = /^(.*)([.,])(\d+)$/s.exec(written);
  if (!parts) return written.replaceAll(/\D/g, "");
  const [, head = "", mark = "", tail = ""] = parts;
  const couldGroup = tail.length === 3 && /^[1-9]\d{0,2}$/.test(head);
  if (head.includes(mark) || (couldGroup && mark !== decimal)) {
    return /^\d{1,3}(?:([.,])(?:\d{2,3}\1)*\d{3})$/.test(written) ? written.replaceAll(mark, "") : undefined;
  }
  return /^\d*$|^\d{1,3}(?:\D\d{2,3})*\D\d{3}$/.test(head) ? `${head.replaceAll(/\D/g, "")}.${tail}` : undefined;
}

function powerOf(unit = ""): number {
  return unit.split("").reduce((sum, char) => sum + (POWERS[char] ?? 0), 0);
}

function valueAt(
  text: string,
  match: RegExpExecArray,
  decimal: DecimalMark | undefined,
  isPrice = true,
): number | string | undefined {
  const [whole, written = "", exponent = "0", unit, scale = ""] = match;
  // Outside a price, 4K and 5M are as likely to be sizes.
  const scaled = isPrice || scale.length > 2 ? (SCALES[scale.trim().toLowerCase()] ?? 0) : 0;
  const digits = plainDigits(written, unit ? "." : (decimal ?? (scaled ? "." : undefined)));
  if (digits === undefined) return undefined;
  const sign = SIGN_BEFORE.test(text.slice(Math.max(0, match.index - 6), match.index)) ? -1 : 1;
  let value = Number(`${digits}e${Number(exponent) + powerOf(unit) + scaled}`);
  if (unit) {
    // 1亿2000万 and 3万5000 go on in smaller units; in 3万5 the last digit is thousands.
    const [, more, moreUnit] =
      /^(\d{1,4})(?![\d.,])([千]?[万萬]|千)?/.exec(text.slice(match.index + whole.length)) ?? [];
    if (more) value += Number(more) * 10 ** (!moreUnit && more.length === 1 ? powerOf(unit) - 1 : powerOf(moreUnit));
  } else if (/^\d{16,}$/.test(digits) && exponent === "0" && !Number.isSafeInteger(value)) {
    return sign < 0 ? `-${digits}` : digits;
  }
  return Number.isFinite(value) ? sign * value + 0 : undefined;
}

function nextNumber(text: string, from: number): RegExpExecArray | null {
  NUMBER.lastIndex = from;
  return NUMBER.exec(text);
}

/** The first number in the text. An integer too large for a double stays whole, as text. */
export function readNumber(written: string, decimal: DecimalMark): number | string | undefined {
  const text = asciiDigits(written);
  const match = nextNumber(text, 0);
  return match ? valueAt(text, match, decimal, false) : undefined;
}

/** The amount beside a currency sign or word, else the first number. With no `decimal`, 1.299 is 1299. */
export function readPrice(written: string, decimal: DecimalMark | undefined): number | string | undefined {
  const text = asciiDigits(written).replace(/(?<=\d)€(\d\d)(?![\d.,€])/, ",$1€");
  const first = nextNumber(text, 0);
  for (let match = first; match;) {
    const end = match.index + match[0].length;
    const next = nextNumber(text, end);
    if (match === first && !next) break;
    const { before, after } = currency();
    if (
      match[3] ||
      before.test(text.slice(Math.max(0, match.index - 12), match.index)) ||
      after.test(text.slice(end, end + 14))
    ) {
      return valueAt(text, match, decimal);
    }
    match = next;
  }
  return first ? valueAt(text, first, decimal) : undefined;
}
