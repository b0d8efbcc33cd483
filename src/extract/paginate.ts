// A page's `paginate`, as the link to its next page.
import { requestKey, trimFor, type WebRequest } from "../values/url.ts";
import type { Item } from "../values/value.ts";
import { compileFields } from "./fields.ts";
import { orNothing, type PageType, type ReadPage } from "./follow.ts";
import { compileLinks, type Link } from "./links.ts";
import { countsFromZero } from "./list-signs.ts";
import { paginateOf } from "./page-graph.ts";
import { countUp } from "./request.ts";
import { compileUntil } from "./until.ts";

const MOST_NEXTS = 20;

const pathShapeOf = ({ url }: WebRequest): string => new URL(url).pathname.replace(/(\/[a-z]+)?[/-]\d+\b|\/$/g, "");

export interface Paged {
  next: Link | undefined;
  /** A selector may match a whole pager, whose first link leads back. */
  otherNexts: Link[] | undefined;
  untilFields: Item | undefined;
}

export function compilePaginate(type: PageType): ((page: ReadPage) => Promise<Paged>) | undefined {
  const options = paginateOf(type.options);
  if (!options) return undefined;
  const place = type.place.at("paginate");
  // A merged chain gives nothing until it ends, so it goes before others begin.
  const { param, step = 1, first, until, max = Infinity, priority = options.merge ? 1 : undefined } = options;
  const ways = (["select", "header", "url", "submit", "param"] as const).filter((key) => options[key] !== undefined);
  if (ways[1]) place.at(ways[1]).reportKey(`paginate cannot have both ${ways[0]} and ${ways[1]}.`);
  if (ways.length === 0 && !options.form && !options.json)
    place.reportKey(
      "paginate does not say how to get the next page.",
      "Give it select, header, param, url, submit, form or json.",
    );
  for (const key of param === undefined ? (["step", "first"] as const) : [])
    if (options[key] !== undefined) place.at(key).reportKey(`${key} has no meaning without param.`);
  const known = type.shape.isOpen ? undefined : [...type.shape.columns.keys()];
  const names = { fields: known && new Set(known) };
  if (until !== undefined) compileUntil(until, place.at("until"), names);
  // The links' own reading of these reports their mistakes.
  const readCarry =
    until !== undefined && options.carry
      ? compileFields(options.carry, place.at("carry"), names, type.locale)
      : undefined;
  if (options.merge && (type.options.each !== undefined || !type.options.fields))
    place.at("merge").reportKey("merge needs a page that gives one item: one with fields and no each.");
  const readLinks = compileLinks(type.options.paginate ?? "", place, known, type.locale, trimFor(type.shape.renders));
  const findNexts = async ({ document: page, request, asked, carry, items }: ReadPage): Promise<Link[]> => {
    if (page.facts.pageNumber >= max) return [];
    // A site may redirect `?page=0` to a URL with no number, or move the number into the path.
    const counts = (url: string): boolean => param !== undefined && new URL(url).searchParams.has(param);
    const counted = asked !== undefined && counts(asked) && !counts(request.url) ? { ...request, url: asked } : request;
    const isFromZero = (): boolean => param !== undefined && page.facts.pageNumber === 1 && countsFromZero(page, param);
    const count = { first: first ?? (step > 1 || isFromZero() ? 0 : 1), step };
    const base = param === undefined ? request : countUp(counted, param, count, place.at("param"));
    const read = await readLinks({ page, scope: page.root, item: items.at(-1) ?? carry, base });
    const requests = read?.requests.slice(0, options.merge ? 1 : MOST_NEXTS) ?? [];
    return requests
      .filter((one, index) => index === 0 || pathShapeOf(one) === pathShapeOf(requests[0] ?? one))
      .map((one) => ({
        ...one,
        to: type.name,
        key: requestKey(type.name, one),
        priority,
        carry: orNothing({ ...carry, ...read?.carry }),
      }));
  };
  return async (read) => {
    const { document: page, items, carry } = read;
    const item = until === undefined ? undefined : { ...(items.at(-1) ?? carry) };
    const [next, ...otherNexts] = await findNexts(read);
    return {
      next,
      otherNexts: otherNexts.length > 0 ? otherNexts : undefined,
      untilFields: item && readCarry ? await readCarry({ scope: page.root, page, item, found: false }) : item,
    };
  };
}
