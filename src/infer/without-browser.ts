// Whether what a rendered page gave is also in its plain HTML, or in one reply to its scripts.
import { Problem } from "../base/problem.ts";
import type { Document } from "../document/document.ts";
import { fieldOptionsOf } from "../extract/fields.ts";
import type { PageOptions } from "../extract/page-options.ts";
import { matchesOf } from "../learn/find-rows.ts";
import { scriptSources } from "../learn/json-sources.ts";
import { readerOf } from "../learn/reading.ts";
import { EXACT, similarity } from "../learn/similarity.ts";
import { inlineYaml } from "../plan/inline-yaml.ts";
import { documentOfText } from "../run/fetch-document.ts";
import type { Inspection } from "../tasks/task.ts";
import type { WebRequest } from "../values/url.ts";
import { isEmpty, isTable, type Item, toText } from "../values/value.ts";
import { writePageType } from "./crawl-file.ts";
import type { Draft } from "./draft.ts";
import { draftOfExamples } from "./taught.ts";

const ROWS_TAUGHT = 3;
const MOST_REPLIES = 20;

function itemsOf({ each, fields }: Draft, page: Document): Item[] {
  const readers = fields.map(({ name, options }) => [name, readerOf(options)] as const);
  const rows = typeof each === "string" ? matchesOf(each, page.root) : [page.root];
  return rows.map((scope) => Object.fromEntries(readers.map(([name, read]) => [name, read({ page, scope })])));
}

/** One that leads on to a next page need only give the first of them. */
function gives(draft: Draft, page: Document, wanted: Item[]): boolean {
  const items = itemsOf(draft, page);
  const isSame = (item: Item, index: number): boolean =>
    Object.entries(wanted[index] ?? {}).every(([name, value]) => similarity(item[name] ?? null, value) > EXACT);
  return items.length >= (draft.paginate === undefined ? wanted.length : 1) && items.every(isSame);
}

/** `own` is tried first, since a user's selectors are better than ours. */
function draftFor(url: string, text: string, wanted: Item[], own?: Draft): [Document, Draft] | undefined {
  try {
    const page = documentOfText(url, text);
    if (own && page.syntax === "html" && gives({ ...own, paginate: undefined }, page, wanted)) return [page, own];
    const draft = draftOfExamples(wanted.slice(0, ROWS_TAUGHT).map((fields) => ({ page, fields })));
    return gives(draft, page, wanted) ? [page, draft] : undefined;
  } catch (error) {
    if (error instanceof Problem) return undefined;
    throw error;
  }
}

/** Rows in a script's JSON are learnt from that JSON alone, and then reached through the script. */
function draftOfScriptRows(url: string, html: string, wanted: Item[]): [Document, Draft] | undefined {
  const page = documentOfText(url, html);
  for (const { json, at } of scriptSources({ page, scope: page.root }, () => true).slice(0, MOST_REPLIES)) {
    const draft = draftFor(url, JSON.stringify(json), wanted)?.[1];
    if (typeof draft?.each === "string" && draft.paginate === undefined)
      return [page, { ...draft, each: at(draft.each) }];
  }
  return undefined;
}

function startOf({ url, method, body }: WebRequest): string {
  if (body === undefined) return inlineYaml(method ? { url, method } : url);
  try {
    return inlineYaml({ url, method, json: JSON.parse(body) as Item });
  } catch {
    return inlineYaml({ url, method, form: Object.fromEntries(new URLSearchParams(body)) });
  }
}

function advise(
  type: string,
  own: Draft,
  wanted: Item[],
  url: string,
  { plain, data }: Inspection,
): string | undefined {
  if (wanted.every((item) => Object.values(item).every(isEmpty))) return undefined;
  const write = ([page, draft]: [Document, Draft]): string =>
    `pages:\n${writePageType(type, page, { ...draft, link: undefined, render: false })}`;
  const inPage = draftFor(url, plain, wanted, own) ?? draftOfScriptRows(url, plain, wanted);
  if (inPage?.[1] === own)
    return "This page's plain HTML gives the same values. Without render it is read many times as fast.";
  if (inPage) {
    const place =
      isTable(inPage[1].each) || inPage[1].fields.some(({ options }) => options.json !== undefined)
        ? "a script's JSON"
        : "its plain HTML";
    return `This page has the same values in ${place}. This reads them there, many times as fast as a browser:\n\n${write(inPage)}\n`;
  }
  for (const { request, text } of data.slice(0, MOST_REPLIES)) {
    const inReply = draftFor(request.url, text, wanted);
    if (inReply)
      return `One reply to this page's scripts has the same values. This reads them there, many times as fast as a browser:\n\nstart: ${startOf(request)}\n${write(inReply)}\n`;
  }
  return undefined;
}

export function adviseOnDraft(draft: Draft, page: Document, inspection: Inspection): string | undefined {
  return advise(draft.each ? "list" : "page", draft, itemsOf(draft, page), page.facts.url, inspection);
}

/** Only the fields that are selected count, since those that are worked out come out the same anywhere. */
export function adviseOnPageType(
  type: string,
  options: PageOptions,
  items: Item[],
  url: string,
  inspection: Inspection,
): string | undefined {
  const fields = Object.entries(options.fields ?? {})
    .map(([name, field]) => ({ name, options: fieldOptionsOf(field), sample: toText(items[0]?.[name]) }))
    .filter(
      ({ name, options: own }) => own.value === undefined && own.fields === undefined && name in (items[0] ?? {}),
    );
  const wanted = items.map((item) => Object.fromEntries(fields.map(({ name }) => [name, item[name] ?? null])));
  return advise(type, { summary: "", each: options.each, fields }, wanted, url, inspection);
}
