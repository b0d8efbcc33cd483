// Goes through the selectors of one page type.
import type { Locale } from "../document/document.ts";
import type { Fields } from "../extract/field-options.ts";
import { compileUrlFilter } from "../extract/links.ts";
import { followsOf, paginateOf } from "../extract/page-graph.ts";
import type { FollowOptions, PageOptions } from "../extract/page-options.ts";
import { type Path, QUIET } from "../schema/place.ts";
import { type Item, toText } from "../values/value.ts";
import { asLinkSelector, mendFollow, mendPaginate, urlsBy } from "./mend-links.ts";
import { type ListJudgements, mendFields, mendList } from "./mend-list.ts";
import { type Judgement, type Revisited, unsure, type Verdict } from "./verdict.ts";

/** The name under which a row's link is mended like a field. */
const LINK = "link ";

const at = (path: Path, judgement: Judgement | undefined): Verdict[] => (judgement ? [{ ...judgement, path }] : []);

function verdictsOf({ each, fields }: ListJudgements, path: Path, key: string): Verdict[] {
  return [
    ...at([...path, "each"], each),
    ...[...fields].flatMap(([name, judgement]) => at([...path, key, name], judgement)),
  ];
}

function mendOwnFields({ each, fields = {} }: PageOptions, revisited: Revisited[], locale: Locale): ListJudgements {
  const listed = revisited.map(({ page, sample: { items, request } }) => {
    // A field that finds nothing keeps the value that was carried to it, so that value says nothing of the page.
    const own = (item: Item): Item =>
      Object.fromEntries(
        Object.entries(item).filter(
          ([name, value]) => !(name in (request.carry ?? {})) || toText(request.carry?.[name]) !== toText(value),
        ),
      );
    return { page, items: items.map(own) };
  });
  if (each !== undefined) return mendList(each, fields, listed, locale);
  const scoped = listed.flatMap(({ page, items: [item] }) =>
    item && !page.records ? { page, scope: page.root, item } : [],
  );
  return { each: undefined, fields: mendFields(fields, scoped, "page", locale) };
}

function mendEntry(
  entry: FollowOptions,
  rivals: FollowOptions[],
  type: string,
  revisited: Revisited[],
  path: Path,
  locale: Locale,
): Verdict[] {
  const { select, each, carry = {}, to = type } = entry;
  const admits = compileUrlFilter(entry, QUIET);
  const linked = revisited.map(({ page, sample }) => {
    const taken = new Set(rivals.flatMap((rival) => (rival.select === undefined ? [] : urlsBy(rival.select, page))));
    return { page, links: sample.links.filter((link) => link.to === to && admits(link.url) && !taken.has(link.url)) };
  });
  if (each === undefined) {
    const scoped = linked.flatMap(({ page, links: [link] }) =>
      link?.carry ? { page, scope: page.root, item: link.carry } : [],
    );
    const own =
      select === undefined
        ? undefined
        : mendFollow(
            select,
            linked.map(({ page, links }) => ({ page, urls: links.map(({ url }) => url) })),
            admits,
          );
    return [
      ...at(path, own),
      ...verdictsOf({ each: undefined, fields: mendFields(carry, scoped, "page", locale) }, path, "carry"),
    ];
  }
  const fields: Fields = select === undefined ? carry : { [LINK]: { select, type: "url" }, ...carry };
  const list = mendList(
    each,
    fields,
    linked.map(({ page, links }) => ({ page, items: links.map((link) => ({ ...link.carry, [LINK]: link.url })) })),
    locale,
  );
  let own = list.fields.get(LINK);
  list.fields.delete(LINK);
  if (own?.kind === "mended")
    own =
      own.source.select === undefined
        ? unsure("its links are no longer in the rows")
        : { ...own, source: { select: asLinkSelector(own.source.select) } };
  const [rows, ...carried] = verdictsOf(list, path, "carry");
  return [...(rows ? [rows] : []), ...at(path, own), ...carried];
}

export function mendPageType(type: string, options: PageOptions, revisited: Revisited[], locale: Locale): Verdict[] {
  const [path, entries, next] = [["pages", type], followsOf(options), paginateOf(options)?.select];
  const follows = entries.flatMap((entry, index) => {
    const rivals = entries.filter((other) => other !== entry && (other.to ?? type) === (entry.to ?? type));
    return mendEntry(
      entry,
      rivals,
      type,
      revisited,
      [...path, "follow", ...(Array.isArray(options.follow) ? [index] : [])],
      locale,
    );
  });
  const chained = revisited.map(({ page, sample }) => ({ page, urls: sample.next === undefined ? [] : [sample.next] }));
  return [
    ...verdictsOf(mendOwnFields(options, revisited, locale), path, "fields"),
    ...follows,
    ...at([...path, "paginate"], next === undefined ? undefined : mendPaginate(next, chained)),
  ];
}
