// The list in a JSON reply, and the fields of any JSON object.
import { type JsonPath, valuesIn, writePath } from "../learn/json-sources.ts";
import { excerpt, isEmpty, isTable, type Item, toText, type Value } from "../values/value.ts";
import { type Draft, type DraftField, fieldName, typeOf } from "./draft.ts";
import { paginateOfJson } from "./json-pages.ts";

/** Keys that only wrap a value or a record. */
const WRAPPER = /^(rendered|value|text|node|data|attributes|fields|_source|properties|offers)$/;
const [MAIN, PLUMBING] = [
  /^(id|sku|title|name|headline|price|url|link|date|description|summary|author|image)$/,
  /^(@|_(?!source$)|guid$|cursor$)/,
];

const keysOf = (path: JsonPath): string[] => {
  const keys = path.filter((key) => typeof key === "string");
  const telling = keys.filter((key) => !WRAPPER.test(key));
  return telling.length > 0 ? telling : keys.slice(-1);
};

export function fieldsOfObjects(objects: Item[]): DraftField[] {
  const columns = new Map<string, { path: JsonPath; values: Value[] }>();
  for (const [value, path] of objects.slice(0, 30).flatMap((object) => [...valuesIn(object)])) {
    const isPlain = !isTable(value) && !(Array.isArray(value) && value.some((member) => typeof member === "object"));
    const lists = path.filter((key) => typeof key === "number").length;
    // Of a list of objects, such as tags, the names are enough.
    const isWanted =
      lists === 0 ||
      (lists === 1 && typeof path.at(-2) === "number" && /^(name|title|label|url|src)$/.test(String(path.at(-1))));
    const general = path.map((key) => (typeof key === "number" ? -1 : key));
    if (
      isPlain &&
      isWanted &&
      !isEmpty(value) &&
      keysOf(path).length <= 3 &&
      !path.some((key) => PLUMBING.test(String(key)))
    )
      columns.getOrInsertComputed(writePath(general), () => ({ path: general, values: [] })).values.push(value);
  }
  const rankOf = ({ path, values }: { path: JsonPath; values: Value[] }): number =>
    keysOf(path).length -
    (MAIN.test(keysOf(path).at(-1) ?? "") ? 1.5 : 0) +
    (values.length > 2 && new Set(values.map(toText)).size === 1 ? 3 : 0);
  return [...columns]
    .toSorted((a, b) => rankOf(a[1]) - rankOf(b[1]))
    .map(([select, { path, values }]) => {
      const [keys, texts, all] = [
        keysOf(path),
        values.filter((value) => typeof value === "string"),
        path.includes(-1) || undefined,
      ];
      const guessed = texts.length === values.length ? typeOf(texts) : undefined;
      const type =
        texts.length > 0 && /price$/i.test(keys.at(-1) ?? "")
          ? "price"
          : guessed === "date" || guessed === "price"
            ? guessed
            : undefined;
      const stripHtml = texts.some((text) => /<\/\w+>|&#?\w+;/.test(text)) || undefined;
      return {
        name: fieldName((all ? keys.slice(0, -1) : keys).join(" "), "value"),
        options: { select, all, stripHtml, type },
        sample: excerpt(toText(values[0])),
      };
    });
}

export function guessJson(json: Value, url: string): Draft | undefined {
  const lists = [...valuesIn(json)].flatMap(([value, path]) =>
    Array.isArray(value) && value.some(isTable) && path.every((key) => typeof key === "string")
      ? [{ path, rows: value.filter(isTable) }]
      : [],
  );
  const [list] = lists.toSorted((a, b) => JSON.stringify(b.rows).length - JSON.stringify(a.rows).length);
  if (!list) return isTable(json) ? { summary: "one JSON object", fields: fieldsOfObjects([json]) } : undefined;
  return {
    summary: `${list.rows.length} rows of JSON`,
    each: writePath([...list.path, -1]),
    fields: fieldsOfObjects(list.rows),
    paginate: paginateOfJson(json, new URL(url), list.rows.length),
  };
}
