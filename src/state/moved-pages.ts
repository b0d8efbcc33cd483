// A page that fails under a new address may be that of an item which is missing under its old one.
import querystring from "node:querystring";
import type { Database } from "./database.ts";
import { FAILED } from "./failures.ts";

export interface MissingItem {
  /** The key and the URL of the page that gave it. */
  source: string;
  url: string;
  /** Its key and its other values that an address may be made of. */
  texts: string[];
}

interface FailedPage {
  /** The missing pages that are most like it, and how many terms they share with it. */
  sources: Set<string>;
  shared: number;
}

/** A longer text is no name. */
const LONGEST_NAME = 200;

/** Its words and numbers, alone and in pairs, spelt as in an address. */
function termsIn(text: string): string[] {
  const words =
    text
      .normalize("NFD")
      .replaceAll(/\p{M}/gu, "")
      .toLowerCase()
      .match(/\p{L}+|\p{N}+/gu) ?? [];
  return [...words, ...words.slice(1).map((word, index) => `${words[index]} ${word}`)];
}

function termsOfUrl(url: string): string[] {
  return termsIn(querystring.unescape(url.replace(/^\w+:\/\/[^/]*/, "")));
}

/** By term, the failed page whose address has it, if that of no page with items does. */
function ownTerms(database: Database, failed: [url: string, page: FailedPage][]): Map<string, FailedPage> {
  const owners = new Map(failed.flatMap(([url, page]) => termsOfUrl(url).map((term) => [term, page])));
  const read = database.prepare<[number, string]>(
    `SELECT id, json ->> '$.facts.url' FROM log WHERE id > ? AND NOT is_placeholder AND NOT is_retracted
     ORDER BY id LIMIT 1000`,
  );
  for (let after = 0, rows; (rows = read.all(after)).length > 0; after = rows.at(-1)?.[0] ?? 0)
    for (const [, url] of rows) for (const term of termsOfUrl(url)) owners.delete(term);
  return owners;
}

/** Gives the keys of the missing pages that may have moved: for each failed page, the one that is most like it. */
export function movedPages(database: Database, missing: Iterable<MissingItem>): Set<string> {
  const failures = database.prepare<[string, string]>(`SELECT json ->> 'key', url ${FAILED}`).all();
  if (failures.length === 0) return new Set();
  const pages = new Map(failures.map(([key]): [string, FailedPage] => [key, { sources: new Set(), shared: 0 }]));
  const owners = ownTerms(
    database,
    failures.map(([key, url]) => [url, pages.get(key) as FailedPage]),
  );
  const isLinked = database.prepare("SELECT 1 FROM seen WHERE key = ?");
  for (const { source, url, texts } of missing) {
    const ownPage = pages.get(source);
    if (ownPage) Object.assign(ownPage, { sources: new Set(), shared: Infinity });
    if (isLinked.get(source)) continue;
    const terms = new Set([
      ...termsOfUrl(url),
      ...texts.filter(({ length }) => length <= LONGEST_NAME).flatMap(termsIn),
    ]);
    for (const [page, { length }] of Map.groupBy(terms, (term) => owners.get(term))) {
      if (!page || length < page.shared) continue;
      if (length > page.shared) Object.assign(page, { sources: new Set(), shared: length });
      page.sources.add(source);
    }
  }
  return new Set(pages.values().flatMap(({ sources }) => sources));
}
