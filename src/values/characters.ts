// Characters as a reader takes them.

/** Marks of direction, zero-width spaces, soft hyphens and the like. Joiners belong to words and emoji, so they stay inside a text. */
const INVISIBLE = /[\u00ad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]/g;
const AT_ENDS =
  /^[\s\u00ad\u061c\u200b-\u200f\u202a-\u202e\u2060-\u2069]+|(?<![\s\u00ad\u061c\u200b-\u200f\u202a-\u202e\u2060-\u2069])[\s\u00ad\u061c\u200b-\u200f\u202a-\u202e\u2060-\u2069]+$/g;
const DIGIT = /\p{Nd}/u;
const MARKS: Record<string, string> = { "٫": ".", "٬": "'", "،": ",", "\u200c": "", "\u200d": "" };

const mayBeInvisible = (code: number): boolean => code === 0xad || code === 0x61c || (code >= 0x200b && code <= 0x2069);

/** Without white space or invisible marks at its ends. */
export function trimmed(text: string): string {
  const bare = text.trim();
  return mayBeInvisible(bare.charCodeAt(0)) || mayBeInvisible(bare.charCodeAt(bare.length - 1))
    ? bare.replaceAll(AT_ENDS, "")
    : bare;
}

/** Every script's digits lie in runs of ten, from zero. */
function digitOf(char: string): string {
  const code = char.codePointAt(0) ?? 0;
  let zero = code;
  while (DIGIT.test(String.fromCodePoint(zero - 1))) zero--;
  return String((code - zero) % 10);
}

/** For reading numbers and dates: digits, spaces and full-width marks as ASCII, and nothing invisible. */
export function plainText(text: string): string {
  if (/^[ -~]*$/.test(text)) return text;
  return text
    .replaceAll(INVISIBLE, "")
    .replaceAll(/[^\P{Nd}0-9]/gu, digitOf)
    .replaceAll(/[．－＄：／＋（）％]|(?<=\d)，(?=\d{3}(?!\d))/g, (char) =>
      String.fromCharCode(char.charCodeAt(0) - 0xfee0),
    )
    .replaceAll(/[٫٬،\u200c\u200d]/g, (char) => MARKS[char] ?? "")
    .replaceAll(/\s+/g, " ");
}
