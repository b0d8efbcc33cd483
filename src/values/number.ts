// Numbers and prices in a text. One that may be only a part of what is written is unreadable.
import { once } from "../base/lazy.ts";
import { plainText } from "./characters.ts";

export type DecimalMark = "." | ",";

/** An integer too large for a double stays whole, as text. */
type Amount = number | string;

const SPREADSHEET_ERROR = /^#\p{Lu}+\/0!$/u;
const SPACED = String.raw`\d{1,3}(?:[ '’]\d{3}(?!\d))+(?:[.,]\d+)?`;
const MARKED = String.raw`\d+(?:[.,]\d+)*`;
const HEADLESS = String.raw`(?<![\p{sc=Latin}\p{sc=Cyrillic}\d.,]|\p{L}(?=,))[.,]\d+(?![.,]?\d)`;
const NUMBER = new RegExp(
  String.raw`(${SPACED}|${MARKED}|${HEADLESS})(?:[eE]([-+]?\d{1,3})(?!\w))?(?:\s?([十百千]?[万萬亿億]{1,2}|[千百](?=[元円块])))?`,
  "gu",
);
const WORD_AFTER = /^( ?)([\p{L}\p{M}]+)(?![\p{L}\p{N}])/u;
const FRACTION_AFTER = /^ ?([¼-¾⅐-⅞]|(?<= )[1-9]\/\d\d?(?![\d/]))/;

/** Powers of ten that are read whatever the language. */
const SCALES: Record<string, number> = {
  k: 3,
  thousand: 3,
  lakh: 5,
  lakhs: 5,
  m: 6,
  mn: 6,
  mio: 6,
  mln: 6,
  million: 6,
  millions: 6,
  millionen: 6,
  crore: 7,
  crores: 7,
  cr: 7,
  rb: 3,
  ribu: 3,
  jt: 6,
  juta: 6,
  b: 9,
  bn: 9,
  billion: 9,
  mrd: 9,
  mld: 9,
  milliarden: 9,
  billionen: 12,
  trillion: 12,
  тыс: 3,
  млн: 6,
  млрд: 9,
};
const SIGN_BEFORE =
  /(?:(?<![\p{sc=Latin}\p{sc=Cyrillic}\d-])|(?<=^(?:CHF|EUR|USD|GBP)))[-−–](?:[A-Z]{0,2}\p{Sc}\s?)?$/u;
const POWERS: Record<string, number> = { 十: 1, 百: 2, 千: 3, 万: 4, 萬: 4, 亿: 8, 億: 8 };
const CURRENCY_WORDS = String.raw`RMB|[kK]r|zł|Kč|Ft|lei|лв|руб\p{L}*|р|грн|R[sp]|RM|Fr|TL|[dD]ollars?|[eE]uros?|eur|usd|[pP]ounds?|[yY]uan|[yY]en`;
/** An amount that is said to be an old price or a saving. */
const FORMER = /^\W*(was|save|you save|rrp|msrp|statt|uvp)\b:? ?\p{Sc}? ?\d[\d.,]*(?![\d.,]* ?%)(?: ?\p{Sc}(?!\d))?/iu;
const FREE = /^\W*(free|gratis|gratuite?|grátis|kostenlos|бесплатно|免费|無料)\W*$/i;

const currency = once(() => {
  // These codes are also words, which shops like to write in capitals.
  const codes = Intl.supportedValuesOf("currency").filter((code) => !/^(ALL|TOP|CUP|MOP|SOS)$/.test(code));
  const word = `(?:${codes.join("|")}|${CURRENCY_WORDS})`;
  return {
    before: new RegExp(String.raw`(?:\p{Sc}|(?<![\p{sc=Latin}\p{sc=Cyrillic}])${word}\.?)\s*[-−.]?$`, "u"),
    after: new RegExp(
      String.raw`^(?:[.,][-–]+)?\s*(?:\p{Sc}|[美欧港日]?[元円块圆원]|${word}(?![\p{sc=Latin}\p{sc=Cyrillic}]))`,
      "u",
    ),
  };
});

const isLocale = (text: string): boolean => /^[a-z]{2,3}(?:[-_][a-z]{4})?(?:[-_](?:[a-z]{2}|\d{3}))?$/i.test(text);
const decimalMarks = new Map<string, DecimalMark>();
const scalesByLocale = new Map<string, Map<string, number>>();

/** Pages say anything in `lang`; what is no language counts as English. */
export function decimalMarkOf(locale: string): DecimalMark {
  if (!isLocale(locale)) return ".";
  return decimalMarks.getOrInsertComputed(locale, () =>
    (1.5).toLocaleString(locale.replaceAll("_", "-")).includes(",") ? "," : ".",
  );
}

/** A language's own words for thousands and millions. */
function scalesOf(locale: string): Map<string, number> {
  const scales = new Map<string, number>();
  for (const compactDisplay of ["short", "long"] as const) {
    const format = new Intl.NumberFormat(locale.replaceAll("_", "-"), {
      notation: "compact",
      compactDisplay,
      numberingSystem: "latn",
    });
    for (const amount of [3, 4, 5, 6, 7, 8, 9, 12].flatMap((power) => [1, 2, 5].map((times) => times * 10 ** power))) {
      const [digits, word] = ["integer", "compact"].map((type) =>
        format.formatToParts(amount).filter((part) => part.type === type),
      );
      const name = word?.length === 1 ? word[0]?.value.toLowerCase().replace(/\.$/, "") : undefined;
      if (name && digits?.length === 1 && (name.length > 1 || !/\w/.test(name)))
        scales.set(name, Math.round(Math.log10(amount / Number(digits[0]?.value))));
    }
  }
  return scales;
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

interface Reader {
  decimal: DecimalMark | undefined;
  locale: string;
  isPrice: boolean;
}

/** The power of ten that the word after a number stands for, and that word's length. The power is absent if it is in doubt. */
function scaleIn(
  rest: string,
  written: string,
  { locale, isPrice }: Reader,
): [power: number | undefined, length: number] {
  const [whole = "", space, word = ""] = WORD_AFTER.exec(rest) ?? [];
  const name = word.toLowerCase();
  const own =
    name !== "" && isLocale(locale) && !/^en/i.test(locale)
      ? scalesByLocale.getOrInsertComputed(locale, scalesOf).get(name)
      : undefined;
  const power =
    own ??
    (Object.hasOwn(SCALES, name) &&
    (name.length > 2 || !space || (isPrice && /^(K|M|Cr|mn|bn|rb|jt)$/.test(word) && rest.length === whole.length))
      ? SCALES[name]
      : undefined);
  if (power === undefined || (!isPrice && /^(m|b|mn)$/.test(word))) return [0, 0];
  // Outside a price, 4K and 5M are as likely to be sizes.
  return [isPrice || !/^[KMB]$/.test(word) || /[.,]/.test(written) ? power : undefined, whole.length];
}

function valueAt(text: string, match: RegExpExecArray, reader: Reader): Amount | undefined {
  const [whole, written = "", exponent = "0", unit] = match;
  const rest = text.slice(match.index + whole.length, match.index + whole.length + 24);
  const [own] = unit ? [0] : scaleIn(rest, written, reader);
  // In "$80-100k" the word belongs to both ends.
  const [range, upper = ""] = (reader.isPrice && own === 0 && /^ ?[-–—] ?\p{Sc}?([\d.,]+)/u.exec(rest)) || [];
  const isShared =
    range !== undefined && Number.parseFloat(written) < Number.parseFloat(upper) && !/[.,]\d{3}/.test(written);
  const isCents =
    reader.isPrice &&
    (/^ ?¢/.test(rest) || (/^p\b(?!\.)/.test(rest) && /^\d\d?$/.test(written) && !/\p{Sc}/u.test(text)));
  const [scale] = isShared ? scaleIn(rest.slice(range.length), upper, reader) : [isCents ? -2 : own];
  const digits = plainDigits(written, unit ? "." : (reader.decimal ?? (scale ? "." : undefined)));
  const before = text.slice(Math.max(0, match.index - 6), match.index);
  if (digits === undefined || scale === undefined || /(?<!\.)\.\.$/.test(before)) return undefined;
  const sign = SIGN_BEFORE.test(before) ? -1 : 1;
  let value = Number(`${digits}e${Number(exponent) + powerOf(unit) + scale}`);
  const [top = 0, bottom = 1] = FRACTION_AFTER.exec(rest)?.[1]?.normalize("NFKD").split(/[/⁄]/).map(Number) ?? [];
  if (top < bottom && !digits.includes(".")) value += top / bottom;
  if (unit) {
    // 1亿2000万 and 3万5000 go on in smaller units; in 3万5 the last digit is thousands.
    const [, more, moreUnit] = /^(\d{1,4})(?![\d.,])([千]?[万萬]|千)?/.exec(rest) ?? [];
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

const endOf = (match: RegExpExecArray): number => match.index + match[0].length;

/** The first number in the text. */
export function readNumber(written: string, decimal: DecimalMark, locale = ""): Amount | undefined {
  if (SPREADSHEET_ERROR.test(written)) return undefined;
  const text = plainText(written).replace(/(?<!\d ?)(?=[¼-¾⅐-⅞])/, "0");
  const match = nextNumber(text, 0);
  return match ? valueAt(text, match, { decimal, locale, isPrice: false }) : undefined;
}

/** Markup often parts the cents from the units, with a space or with the currency's sign. */
function withWholeAmounts(text: string): string {
  return text
    .replace(/^((?:[^\p{L}\d]|\p{Lu}{1,3}\b|[^\d:]*:)*\d+(?:[.,]\d{3})*[.,]) (\d\d)(?![\d%]|[.,]\d)/u, "$1$2")
    .replace(
      /(?<![\d.,])(\d+(?:([.,])\d{3})*)(?:€(\d{2,3})|(?: ?€ | €)(\d\d)(?=[^\p{L}\d]*$))(?![.,]?\d| ?[\p{Sc}%])/u,
      (_, units: string, group?: string, glued?: string, spaced?: string) =>
        `${units}${group === "," ? "." : ","}${glued ?? spaced}${glued?.length === 3 ? "0" : ""}€`,
    );
}

/** Which of two numbers a currency's sign between them belongs to. */
function ownerOfSign(text: string, left: RegExpExecArray, right: RegExpExecArray): RegExpExecArray | undefined {
  const between = text.slice(endOf(left), right.index);
  const [isLeftSpaced, isRightSpaced] = [between.startsWith(" "), between.endsWith(" ")];
  if (currency().after.test(text.slice(endOf(right), endOf(right) + 14)) || /^ ?%/.test(text.slice(endOf(right))))
    return left;
  if (isLeftSpaced !== isRightSpaced) return isLeftSpaced ? right : left;
  const hasCents = (match: RegExpExecArray): boolean => /[.,]\d\d?$/.test(match[0]);
  return hasCents(left) ? left : hasCents(right) ? right : undefined;
}

/** The amount beside a currency sign or word, else the first number. With no `decimal`, 1.299 is 1299. */
export function readPrice(written: string, decimal: DecimalMark | undefined, locale = ""): Amount | undefined {
  if (SPREADSHEET_ERROR.test(written)) return undefined;
  const whole = withWholeAmounts(plainText(written));
  const current = whole.replace(FORMER, "");
  const text = /\p{Sc} ?\d|\d ?\p{Sc}/u.test(current) ? current : whole;
  const reader = { decimal, locale, isPrice: true };
  let first: RegExpExecArray | undefined;
  for (let match = nextNumber(text, 0), last, next; match; [last, match] = [match, next]) {
    next = nextNumber(text, endOf(match));
    const rest = text.slice(endOf(match), endOf(match) + 24);
    if (/^ ?%/.test(rest) || text[match.index - 1] === "%") continue;
    first ??= match;
    if (match === first && !next && !last) break;
    const { before, after } = currency();
    if (match[3] || before.test(text.slice(Math.max(last ? endOf(last) : 0, match.index - 12), match.index)))
      return valueAt(text, match, reader);
    const sign = after.exec(rest.slice(scaleIn(rest, "", reader)[1]))?.[0];
    if (sign === undefined) continue;
    const isShared = next && text.slice(endOf(match) + sign.length, next.index).trim() === "";
    const owner = next && isShared ? ownerOfSign(text, match, next) : match;
    const gap = last && owner === match ? text.slice(endOf(last), match.index) : "";
    // In "Now 118, 99 TL" the second number may be the cents.
    if (!owner || (/^[.,] $/.test(gap) && /^\d\d$/.test(match[0]))) return undefined;
    return valueAt(
      text,
      last && /^( ?[-–—~] ?| to )$/.test(gap) && !/[\p{L}]$/u.test(text.slice(0, last.index)) ? last : owner,
      reader,
    );
  }
  // A telephone number is no price.
  if (first && /^(-\d{2,}){2}/.test(text.slice(endOf(first)))) return undefined;
  return first ? valueAt(text, first, reader) : FREE.test(text) ? 0 : undefined;
}

/** Whether some amount in the text has a currency beside it. */
export function hasCurrency(written: string): boolean {
  const [text, { before, after }] = [plainText(written), currency()];
  for (let match = nextNumber(text, 0); match; match = nextNumber(text, endOf(match)))
    if (before.test(text.slice(0, match.index)) || after.test(text.slice(endOf(match)))) return true;
  return false;
}
