// The part that `follow` and `paginate` share: from a row to the requests that it leads to.
import { merged } from "../base/merged.ts";
import type { RoughDates } from "../values/dates/rough.ts";
import { compileExpression, holds } from "../values/expression.ts";
import { compilePattern, matches } from "../values/pattern.ts";
import type { Place } from "../schema/place.ts";
import { compileUrlTemplate, isTemplate } from "../values/template.ts";
import {
  isWebUrl,
  MAX_URL_LENGTH,
  type Trim,
  type WebRequest,
  withoutBodyHeaders,
  withoutFragment,
} from "../values/url.ts";
import { excerpt, isEmpty, isTable, type Item, toList, type Value } from "../values/value.ts";
import type { Document, Locale, Note } from "../document/document.ts";
import { compileFields } from "./fields.ts";
import { submitForm } from "../document/form.ts";
import type { FollowOptions, RequestOptions } from "./page-options.ts";
import { buildRequest, checkRequest, compileRequest, requestKeysOf } from "./request.ts";
import { nextUrlsIn } from "./reply-facts.ts";
import { compileSearch } from "../document/selectors/compile.ts";
import { findAll, type Match, type Search, textOf } from "../document/selectors/match.ts";
import { Element } from "../document/tree/nodes.ts";

export interface Link extends WebRequest {
  /** The target's page type. */
  to: string;
  key: string;
  priority?: number | undefined;
  carry?: Item | undefined;
  /** Those among the carried values. */
  roughDates?: RoughDates | undefined;
  /** Tells this request from the same one with other carried values. */
  variant?: string | undefined;
  /** If it fails, its carried fields still give an item. */
  optional?: boolean | undefined;
}

export interface LinkSource {
  page: Document;
  scope: Match;
  /** The fields that expressions see. */
  item: Item;
  /** For `paginate`: the request that the next one is laid over. */
  base?: WebRequest;
}

/** Nothing if `when` does not hold. `ruledOut` are the URLs that `allow` and `deny` left out. */
export type ReadLinks = (
  source: LinkSource,
) => Promise<{ requests: WebRequest[]; carry: Item; ruledOut?: string[] } | undefined>;

export function compileUrlFilter(
  options: Pick<FollowOptions, "allow" | "deny">,
  place: Place,
): (url: string) => boolean {
  const compile = (key: "allow" | "deny"): RegExp[] =>
    place
      .at(key)
      .members(options[key])
      .map(([pattern, at]) => at.attempt(() => compilePattern(pattern), /$/));
  const [allow, deny] = [compile("allow"), compile("deny")];
  return (url) =>
    (allow.length === 0 || allow.some((pattern) => matches(pattern, url))) &&
    !deny.some((pattern) => matches(pattern, url));
}

/** The address that a link leads to, if it can be fetched. If not, `notes` says why. */
export function usableUrl(
  url: URL | null,
  written: string,
  notes: Note[],
  trim: Trim = withoutFragment,
): string | undefined {
  if (isWebUrl(url) && url.href.length <= MAX_URL_LENGTH) return trim(url.href);
  const subject = isWebUrl(url) ? `longer than ${MAX_URL_LENGTH} characters` : url ? "not http or https" : "not a URL";
  notes.push({ kind: "link", subject, example: excerpt(written) });
  return undefined;
}

function hrefOf(match: Element, notes: Note[]): string | undefined {
  const href = match.attribute("href") ?? match.attribute("src") ?? (match.tree.isXml ? textOf(match) : undefined);
  if (href !== undefined) return href;
  const isControl = /^(form|button|input)$/.test(match.name);
  notes.push({
    kind: "link",
    subject: `the element has no href${isControl ? "; to send a form, use submit" : ""}`,
    example: `<${match.name}>`,
  });
  return undefined;
}

/** What a selector's matches point to, once each and without fragments. */
function hrefsIn(scope: Match, select: Search, page: Document, trim: Trim): Set<string> {
  const hrefs = new Set<string>();
  const add = (href: string | undefined, at: Element | undefined): unknown =>
    href !== undefined &&
    hrefs.add(trim((at?.tree.isXml && href.trim() && page.resolve(href.trim(), at)?.href) || href));
  select(scope, (match, owner) => {
    if (match instanceof Element) add(hrefOf(match, page.notes), match);
    else for (const member of toList(match)) add(textOf(member), owner);
    return false;
  });
  return hrefs;
}

/** What the request's own templates gave: if all of it is empty, a cursor has run out. */
function inserted(written: Value | undefined, filled: Value | undefined): Value[] {
  if (typeof written !== "object" || written === null)
    return isTemplate(written) && !String(written).includes("$token") ? [filled ?? null] : [];
  return Object.entries(written).flatMap(([key, member]) => inserted(member, (filled as Item)[key]));
}

export function compileLinks(
  written: string | (Omit<FollowOptions, "to"> & { header?: string }),
  place: Place,
  known: string[] | undefined,
  locale: Locale,
  trim: Trim,
): ReadLinks {
  const options = isTable(written) ? (written as FollowOptions & { header?: string }) : { select: written as string };
  const carried = Object.keys(options.carry ?? {});
  const readCarry =
    options.carry && compileFields(options.carry, place.at("carry"), { fields: known && new Set(known) }, locale);
  const names = { fields: known && new Set([...known, ...carried]) };
  const when = options.when === undefined ? undefined : compileExpression(options.when, place.at("when"), names);
  const select =
    options.select === undefined
      ? undefined
      : compileSearch(options.select, isTable(written) ? place.at("select") : place);
  const submit = options.submit === undefined ? undefined : compileSearch(options.submit, place.at("submit"));
  const template = options.url === undefined ? undefined : compileUrlTemplate(options.url, place.at("url"), names);
  const isAllowed = compileUrlFilter(options, place);
  checkRequest(options, place);
  const sent = requestKeysOf(options);
  const fill = compileRequest(options, place, names);

  const submitted = ({ page, scope, base }: LinkSource, filled: RequestOptions): WebRequest[] => {
    const element = submit && findAll(submit, scope).find((match) => match instanceof Element);
    const request = element && submitForm(element, filled.form ?? {}, page);
    // A chain's last page often lacks the form, and a row may.
    if (!request && !base && !options.each) throw place.at("submit").problem(`no form matches ${options.submit}`);
    if (!request || !usableUrl(URL.parse(request.url), request.url, page.notes)) return [];
    return [buildRequest({ ...request, url: withoutFragment(request.url) }, { ...filled, form: undefined })];
  };

  return async (source) => {
    const { page, scope, base } = source;
    const item = readCarry
      ? await readCarry({ scope, page, item: merged(source.item, {}), found: false })
      : source.item;
    if (when && !holds(await when(item, page.facts))) return undefined;
    const carry = Object.fromEntries(carried.map((name) => [name, item[name] ?? null]));
    const filled = (fill ? await fill(item, page.facts) : {}) as RequestOptions & Item;
    const cursors = base ? inserted(sent, filled) : [];
    const hasRunOut = cursors.length > 0 && cursors.every(isEmpty);
    if (submit && hasRunOut) return { requests: [], carry };
    if (submit) return { requests: submitted(source, filled).filter(({ url }) => isAllowed(url)), carry };
    let hrefs: Iterable<string> = base ? [base.url] : [];
    if (select) hrefs = hrefsIn(scope, select, page, trim);
    else if (options.header !== undefined) hrefs = nextUrlsIn(page.facts.headers, options.header);
    else if (template) hrefs = new Set((await template(item, page.facts)).map(trim));
    else if (hasRunOut) hrefs = [];
    // A link is a plain GET, as in a browser. A template or a cursor repeats this page's request.
    const inherited = select ? base && { headers: withoutBodyHeaders(base.headers) } : base;
    const urls = new Set<string>();
    const ruledOut: string[] = [];
    for (const href of hrefs) {
      const url = href.trim() === "" ? undefined : usableUrl(page.resolve(href), href, page.notes, trim);
      if (url === undefined) continue;
      if (isAllowed(url)) urls.add(url);
      else ruledOut.push(url);
    }
    return {
      requests: Array.from(urls, (url) =>
        fill ? buildRequest({ ...inherited, url }, filled, page.encoding) : merged(inherited ?? {}, { url }),
      ),
      carry,
      ruledOut,
    };
  };
}
