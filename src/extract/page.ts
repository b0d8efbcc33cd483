// One page type, compiled to a function from a response to items and links.
import type { PageFacts } from "../values/expression.ts";
import { merged } from "../base/merged.ts";
import { digest } from "../base/hash.ts";
import { Problem } from "../base/problem.ts";
import { roughDatesIn, steadyJson } from "../values/dates/rough.ts";
import { formatCount } from "../values/units.ts";
import { requestKey, type WebRequest } from "../values/url.ts";
import { isEmpty, type Item, toList, type Value } from "../values/value.ts";
import { Document, isRecords, type Note, type Syntax, syntaxOf } from "../document/document.ts";
import type { Body } from "../document/encoding.ts";
import type { Findings } from "../content/findings.ts";
import { findingsOn } from "./auto.ts";
import { headingsOf, withoutHeadings } from "./columns.ts";
import { compileFields, fieldOptionsOf, type Row } from "./fields.ts";
import { compileFollow, type Followed, type PageType, type ReadPage } from "./follow.ts";
import { compilePaginate } from "./paginate.ts";
import { idsOf } from "./list-signs.ts";
import { MAX_LINKS } from "./loops.ts";
import type { PageCode } from "./page-code.ts";
import type { Link } from "./links.ts";
import type { Match } from "../document/selectors/match.ts";
import type { PageOptions } from "./page-options.ts";
import { sessionIdRemover } from "./session-ids.ts";
import { compileRows } from "./rows.ts";
import { compileSearch, languageOf } from "../document/selectors/compile.ts";
import { followsOf, isCapturing, type PageShape } from "./page-graph.ts";

export interface PageInput {
  body: Body;
  /** The reply as it came, before a browser or the PDF reader made markup of it. */
  bytes: Buffer;
  headers: () => Record<string, string>;
  startedAt: string;
  facts: PageFacts;
  request: WebRequest;
  asked?: string | undefined;
  carry?: Item | undefined;
  /** Called for each row, to show that the work goes on. */
  onRow?: () => void;
}

export interface Extracted extends Followed {
  document: Document;
  items: Item[];
  next?: Link | undefined;
  otherNexts?: Link[] | undefined;
  /** For a paginated page, a name for each row and link, by which its chain tells what is new. */
  rowHashes?: string[] | undefined;
  /** For its items, if the rows have ids or links of their own: by these, a row that comes again is surely the same. */
  rowIds?: string[] | undefined;
  /** Names for the rows and links that were ruled out. */
  passedOver?: string[] | undefined;
  notes: Note[];
  /** The page type's `blocked` matches. Nothing else is read then. */
  isBlocked?: boolean;
  /** What `auto` found. */
  findings?: Findings | undefined;
  untilFields?: Item | undefined;
  /** The selectors that found nothing in any row. */
  emptyFields: string[];
  /** What the selectors found in each row. Templates are left out: `$url` would make every row look new. */
  values: () => Value[][];
}

export type Extract = (input: PageInput) => Promise<Extracted>;

/** A page type that is read by JSONPath alone wants JSON, whatever the server calls it. */
export function declaredSyntax({ options }: PageType): Syntax | undefined {
  if (isCapturing(options)) return "json";
  if (options.as) return options.as === "pdf" ? "html" : options.as;
  if (options.each === undefined && headingsOf(options.fields).length > 0) return "csv";
  const top = options.each === undefined ? Object.values(options.fields ?? {}) : [options.each];
  const selectors = [
    ...top.map((field) => fieldOptionsOf(field).select),
    ...followsOf(options).map((entry) => fieldOptionsOf(entry.each ?? entry.select ?? []).select),
  ];
  const languages = selectors.flatMap((select) => toList(select)).map(languageOf);
  return languages.length > 0 && languages.every((language) => language === "jsonpath") ? "json" : undefined;
}

export function selectedFields({ fields = {} }: PageOptions): string[] {
  return Object.entries(fields).flatMap(([name, field]) => (fieldOptionsOf(field).value === undefined ? name : []));
}

export function compilePage(type: PageType, shapes: Map<string, PageShape>, code: PageCode | undefined): Extract {
  const { options, shape, place, locale } = type;
  if (options.each !== undefined && !options.fields)
    place
      .at("each")
      .reportKey("each has no meaning without fields.", "To follow a link in each row, put each in the follow entry.");
  if (!options.fields && !options.follow && !code)
    place.reportKey(`The page type "${type.name}" has neither fields nor follow, so it gives nothing.`);
  const fields = Object.entries(options.fields ?? {});
  const selected = selectedFields(options);
  const blocked = options.blocked === undefined ? undefined : compileSearch(options.blocked, place.at("blocked"));
  const readFields = compileFields(
    options.fields ?? {},
    place.at("fields"),
    { fields: shape.isOpen ? undefined : shape.carried, variables: ["rowNumber"] },
    locale,
    (name) => shape.isOpen || shape.carried.has(name),
  );
  const findRows = options.each === undefined ? undefined : compileRows(options.each, place.at("each"));
  const follows = followsOf(options).map((_, index) => compileFollow(type, index, shapes));
  const paginate = compilePaginate(type);
  const syntax = declaredSyntax(type);
  const headings = headingsOf(options.fields);
  const blank = Object.fromEntries([...shape.carried.keys()].map((name) => [name, null]));
  const isCodeOnly =
    code !== undefined && !(options.fields ?? options.follow ?? options.paginate ?? options.blocked ?? options.as);

  const open = ({ body, facts }: PageInput): Document => {
    const told = syntaxOf(body.contentType);
    // Code can read what no parser of ours can.
    const unparsed = (): Document => new Document({ content: "", contentType: "" }, "html", facts);
    if (isCodeOnly && !/html|xml|json/i.test(body.contentType)) return unparsed();
    try {
      return new Document(body, isRecords(told) && !options.as ? told : (syntax ?? told), facts, headings);
    } catch (error) {
      if (isCodeOnly) return unparsed();
      throw error instanceof Problem && error.fix
        ? new Problem(place.problem(error.message).message, error.fix)
        : error;
    }
  };

  const readItems = async (page: Document, rows: Match[], carry: Item, onRow: PageInput["onRow"]): Promise<Item[]> => {
    const items: Item[] = [];
    let number = 0;
    for (const scope of fields.length === 0 ? [] : findRows || page.records ? rows : [page.root]) {
      onRow?.();
      page.facts.rowNumber = ++number;
      const row: Row = {
        scope,
        page,
        item: merged(blank, carry),
        found: findRows !== undefined || page.records !== undefined || selected.length === 0,
      };
      try {
        await readFields(row);
        if (row.found) items.push(row.item);
      } catch (error) {
        if (!(error instanceof Problem)) throw error;
        page.notes.push({ kind: "item", subject: error.message, example: page.facts.url });
      }
    }
    return items;
  };

  return async (input) => {
    const document = open(input);
    const { request, asked, carry = {}, onRow, startedAt } = input;
    const isBlocked = blocked?.(document.root, (match) => match !== false && match !== null);
    const rows = isBlocked ? [] : withoutHeadings(findRows?.(document) ?? document.records ?? [], headings);
    const findings = options.auto && findingsOn(document, options.auto, locale);
    const hasNone = options.auto !== undefined && !findings;
    if (hasNone) document.notes.push({ kind: "page", subject: `it has no ${options.auto}`, example: input.facts.url });
    const items = isBlocked || hasNone ? [] : await readItems(document, rows, carry, onRow);
    const page: ReadPage = { asked, document, request, carry, onRow, items, startedAt, passedOver: paginate && [] };
    const result: Extracted = {
      document,
      items,
      rows,
      links: [],
      unlinkedRows: [],
      hasRuledOut: hasNone,
      findings: findings || undefined,
      notes: document.notes,
      emptyFields: selected.filter((name) => items.every((item) => isEmpty(item[name]))),
      values: () => items.map((item) => selected.map((name) => item[name] ?? null)),
    };
    if (isBlocked) return { ...result, isBlocked };
    for (const follow of follows) await follow(page, result);
    const { links } = result;
    if (code) {
      const yielded = await code.read(input, document);
      const declared = result.values();
      for (const item of yielded.items) items.push(item);
      for (const link of yielded.links) links.push(link);
      result.values = () => [...declared, ...yielded.items.map((item) => Object.values(item))];
    }
    if (links.length > MAX_LINKS) throw new Problem(`the page has more than ${formatCount(MAX_LINKS)} links to follow`);
    const withoutSession = sessionIdRemover(document, links[0]?.url);
    if (withoutSession)
      for (const link of links) link.key = requestKey(link.to, { ...link, url: withoutSession(link.url) });
    const paged = paginate && (await paginate(page));
    const { roughDates } = input.facts;
    const rowValues = paged ? [...result.values(), ...result.unlinkedRows] : [];
    const hashes = rowValues.map((row) => digest(steadyJson(row, roughDates)));
    if (roughDates)
      for (const link of [...links, ...result.unlinkedRows, ...toList(paged?.next), ...toList(paged?.otherNexts)])
        link.roughDates = roughDatesIn(link.carry, roughDates);
    if (!paged) return result;
    return Object.assign(result, paged, {
      rowHashes: [...hashes, ...links.map((link) => link.key)],
      rowIds: (rows.length === items.length ? idsOf(rows) : undefined)?.map((id, at) => `#${digest(id + hashes[at])}`),
      passedOver: page.passedOver,
    });
  };
}
