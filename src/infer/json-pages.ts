// How an API gives its next page.
import { valuesIn, writePath } from "../learn/json-sources.ts";
import { wordsOf } from "../learn/steps.ts";
import type { Value } from "../values/value.ts";
import type { Draft } from "./draft.ts";

const [PAGE, OFFSET, CURSOR] = [
  /^(p|page(_?(number|num|no|index))?|current_?page)$/i,
  /^(offset|start|skip|from|start_?(at|index))$/i,
  /cursor|token|after|marker/i,
];

/** `rows` is how many this page has. */
export function paginateOfJson(json: Value, url: URL, rows: number): Draft["paginate"] {
  const facts = [...valuesIn(json)].filter(
    ([, path]) => path.length > 0 && path.length < 6 && path.every((key) => typeof key === "string"),
  );
  const saying = (pattern: RegExp): typeof facts =>
    facts.filter(([, path]) => pattern.test(wordsOf(path.slice(-2).join(" ")).join(" ")));
  const [link] = saying(/\bnext\b/).filter(
    ([value]) => typeof value === "string" && /^(https?:\/\/|\/|\?)/.test(value),
  );
  if (link) return writePath(link[1]);
  const asked = [...url.searchParams.keys()];
  const [cursor] = saying(/\b(next|end)\b.*(cursor|token)|cursor.*\bnext\b|\bafter$|^(\w+ )?cursor$/).filter(
    ([value]) => typeof value === "string" && value !== "",
  );
  if (cursor) {
    const key = String(cursor[1].at(-1));
    const name =
      asked.find((one) => CURSOR.test(one)) ??
      (key.startsWith("end")
        ? "after"
        : key.replace(/^next_?(.)/, (_, first: string) => first.toLowerCase()).replace(/^next$/, "cursor"));
    const next = new URL(url);
    next.searchParams.delete(name);
    return {
      url: `${next.href}${next.search ? "&" : "?"}${name}={{ _cursor }}`,
      carry: { _cursor: writePath(cursor[1]) },
    };
  }
  // An API often repeats the parameters that it takes.
  const told = facts
    .filter(([value]) => typeof value === "number")
    .map(([value, path]): [string, number] => [String(path.at(-1)), Number(value)]);
  const known = [...asked.map((name): [string, number] => [name, Number(url.searchParams.get(name))]), ...told];
  const [offset] = known.find(([name, value]) => OFFSET.test(name) && Number.isInteger(value)) ?? [];
  const [page, number] = known.find(([name, value]) => PAGE.test(name) && Number.isInteger(value)) ?? [];
  if (offset !== undefined && (page === undefined || !asked.includes(page))) return { param: offset, step: rows };
  if (page !== undefined) return { param: /^current/i.test(page) ? "page" : page, ...(number === 0 && { first: 0 }) };
  const hasMore = saying(/\b(total pages|page count|last page|next page|has more|has next)\b/).some(
    ([value]) => value === true || Number(value) > 1,
  );
  return hasMore ? { param: "page" } : undefined;
}
