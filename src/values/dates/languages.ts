// The languages that dates can be read in. Each one's words are gathered when a text first needs them.
import { once } from "../../base/lazy.ts";
import { addCalendarWords } from "./calendar-words.ts";
import { addEverydayWords } from "./everyday-words.ts";
import { Lexicon } from "./lexicon.ts";
import { addRelativeWords } from "./relative-words.ts";

export interface Language {
  /** Without its region. */
  code: string;
  lexicon: Lexicon;
  /** How it writes a date in digits, such as `dmy`. */
  order: () => string;
}

const MOST_LANGUAGES = 1000;
const SCRIPTS: Record<string, string> = { Hans: "Han", Hant: "Han", Jpan: "Han", Kore: "Hangul" };
const languages = new Map<string, Language | null>();

function build(tag: string): Language | null {
  const [locale] = /^[a-z]{2,3}(-[a-z]{4})?(-([a-z]{2}|\d{3}))?$/i.test(tag)
    ? Intl.DateTimeFormat.supportedLocalesOf(tag)
    : [];
  if (locale === undefined) return null;
  const [code = ""] = locale.split("-");
  const lexicon = new Lexicon();
  addRelativeWords(lexicon, locale);
  addCalendarWords(lexicon, locale, code);
  addEverydayWords(lexicon, code === "yue" ? "zh" : code === "no" ? "nb" : code);
  const order = once(() =>
    new Intl.DateTimeFormat(locale)
      .formatToParts(0)
      .flatMap(({ type }) => (/^(year|month|day)$/.test(type) ? type.charAt(0) : []))
      .join(""),
  );
  return { code, lexicon, order };
}

/** Pages say anything in `lang`. */
export function languageOf(tag: string): Language | undefined {
  if (languages.size > MOST_LANGUAGES) languages.clear();
  return languages.getOrInsertComputed(tag, () => build(tag.replaceAll("_", "-"))) ?? undefined;
}

const tagsByScript = once(() => {
  const letters = "abcdefghijklmnopqrstuvwxyz".split("");
  const codes = [
    ...letters.flatMap((first) => letters.map((second) => first + second)),
    "fil",
    "yue",
    "zh-Hant",
    "sr-Latn",
    "uz-Cyrl",
  ];
  const scripts = new Map<string, string[]>();
  for (const tag of Intl.DateTimeFormat.supportedLocalesOf(codes)) {
    const { script = "Latn" } = new Intl.Locale(tag).maximize();
    scripts.getOrInsertComputed(SCRIPTS[script] ?? script, () => []).push(tag);
  }
  return Array.from(scripts, ([script, tags]) => ({
    test: new RegExp(`\\p{sc=${script}}`, "u"),
    isLatin: script === "Latn",
    tags,
  }));
});

/** Those that are written in the text's script. Latin letters count only if there are no others. */
export function languagesFor(text: string): Language[] {
  const scripts = tagsByScript().filter(({ test }) => test.test(text));
  return scripts
    .filter(({ isLatin }) => !isLatin || scripts.length === 1)
    .flatMap(({ tags }) => tags.flatMap((tag) => languageOf(tag) ?? []));
}
