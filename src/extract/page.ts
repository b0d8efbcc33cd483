// One page type, compiled to a function from a response to items and links.
import type { PageFacts } from "../values/expression.ts";
import { digest } from "../base/hash.ts";
import { Problem } from "../base/problem.ts";
import { formatCount } from "../values/units.ts";
import type { WebRequest } from "../values/url.ts";
import { type Item, toList } from "../values/value.ts";
import { type Body, Document, type Note, type Syntax, syntaxOf } from "../document/document.ts";
import { compileFields, fieldOptionsOf, type Row } from "./fields.ts";
import { compileFollow, compilePaginate, type Followed, type PageType, type ReadPage } from "./follow.ts";
import type { Link } from "./links.ts";
import { compileRows } from "./rows.ts";
import { languageOf } from "../document/selectors/compile.ts";
import { followsOf, type PageShape } from "./page-graph.ts";

export const MAX_LINKS = 500_000;

export interface PageInput {
  body: Body;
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
  /** For a paginated page, a name for each row and link, by which its chain tells what is new. */
  rowHashes?: string[] | undefined;
  /** The same for the rows and links that were ruled out. */
  passedOver?: string[] | undefined;
  notes: Note[];
}

export type Extract = (input: PageInput) => Promise<Extracted>;

/** A page type that is read by JSONPath alone wants JSON, whatever the server calls it. */
export function declaredSyntax({ options }: PageType): Syntax | undefined {
  if (options.as) return options.as;
  const top = options.each === undefined ? Object.values(options.fields ?? {}) : [options.each];
  const selectors = [
    ...top.map((field) => fieldOptionsOf(field).select),
    ...followsOf(options).map((entry) => fieldOptionsOf(entry.each ?? entry.select ?? []).select),
  ];
  const languages = selectors.flatMap((select) => toList(select)).map(languageOf);
  return languages.length > 0 && languages.every((language) => language === "jsonpath") ? "json" : undefined;
}

export function compilePage(type: PageType, shapes: Map<string, PageShape>): Extract {
  const { options, shape, place, locale } = type;
  if (options.each !== undefined && !options.fields)
    place
      .at("each")
      .reportKey("each has no meaning without fields.", "To follow a link in each row, put each in the follow entry.");
  if (!options.fields && !options.follow)
    place.reportKey(`The page type "${type.name}" has neither fields nor follow, so it gives nothing.`);
  const fields = Object.entries(options.fields ?? {});
  const selected = fields.filter(([, field]) => fieldOptionsOf(field).value === undefined).map(([name]) => name);
  const readFields = compileFields(
    options.fields ?? {},
    place.at("fields"),
    { fields: shape.carried },
    locale,
    shape.carried,
  );
  const findRows = options.each === undefined ? undefined : compileRows(options.each, place.at("each"));
  const follows = followsOf(options).map((_, index) => compileFollow(type, index, shapes));
  const paginate = compilePaginate(type);
  const syntax = declaredSyntax(type);
  const blank = Object.fromEntries([...shape.carried.keys()].map((name) => [name, null]));

  const open = ({ body, facts }: PageInput): Document => {
    try {
      return new Document(body, syntax ?? syntaxOf(body.contentType), facts);
    } catch (error) {
      throw error instanceof Problem && error.fix
        ? new Problem(place.problem(error.message).message, error.fix)
        : error;
    }
  };

  const readItems = async (page: Document, carry: Item, onRow: PageInput["onRow"]): Promise<Item[]> => {
    const items: Item[] = [];
    for (const scope of fields.length === 0 ? [] : (findRows?.(page) ?? [page.root])) {
      onRow?.();
      const row: Row = {
        scope,
        page,
        item: { ...blank, ...carry },
        found: findRows !== undefined || selected.length === 0,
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
    const { request, asked, carry = {}, onRow } = input;
    const page: ReadPage = {
      asked,
      document,
      request,
      carry,
      onRow,
      items: await readItems(document, carry, onRow),
      passedOver: paginate && [],
    };
    const result: Extracted = {
      document,
      items: page.items,
      links: [],
      unlinkedRows: [],
      recognised: findRows !== undefined,
      notes: document.notes,
    };
    for (const follow of follows) await follow(page, result);
    if (result.links.length > MAX_LINKS)
      throw new Problem(`the page has more than ${formatCount(MAX_LINKS)} links to follow`);
    if (!paginate) return result;
    // Templates are left out of a row's mark: `$url` would make every row look new.
    const rows = [...page.items.map((item) => selected.map((name) => item[name])), ...result.unlinkedRows];
    result.rowHashes = [...rows.map((row) => digest(JSON.stringify(row))), ...result.links.map((link) => link.key)];
    result.passedOver = page.passedOver;
    result.next = await paginate(page);
    return result;
  };
}
