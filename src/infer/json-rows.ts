// The list in a JSON reply, and the fields of any JSON object.
import { excerpt, isTable, type Item, toText, type Value } from "../values/value.ts";
import { type Draft, type DraftField, fieldName, typeOf } from "./draft.ts";

const stepTo = (key: string): string => (/^[a-z_]\w*$/i.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`);

/** Every value that is reached through objects alone. */
function* valuesIn(
  value: Value,
  path = "$",
  keys: string[] = [],
): Generator<{ path: string; keys: string[]; value: Value }> {
  yield { path, keys, value };
  if (isTable(value) && keys.length < 5)
    for (const [key, member] of Object.entries(value)) yield* valuesIn(member, path + stepTo(key), [...keys, key]);
}

export function fieldsOfObjects(objects: Item[]): DraftField[] {
  const columns = new Map<string, { keys: string[]; values: Value[] }>();
  for (const { path, keys, value } of objects.slice(0, 30).flatMap((object) => [...valuesIn(object)])) {
    const isPlain = !isTable(value) && !(Array.isArray(value) && value.some(isTable));
    if (isPlain && keys.length <= 3 && !keys.some((key) => key.startsWith("@")))
      columns.set(path, { keys, values: [...(columns.get(path)?.values ?? []), ...(value === null ? [] : [value])] });
  }
  return [...columns]
    .toSorted((a, b) => a[1].keys.length - b[1].keys.length)
    .map(([select, { keys, values }]) => {
      const texts = values.filter((value) => typeof value === "string");
      const guessed = texts.length > 0 && texts.length === values.length ? typeOf(texts) : undefined;
      const type =
        texts.length > 0 && /price$/i.test(keys.at(-1) ?? "")
          ? "price"
          : guessed === "date" || guessed === "price"
            ? guessed
            : undefined;
      return {
        name: fieldName(keys.join(" "), "value"),
        options: { select, type },
        sample: excerpt(toText(values[0])),
      };
    });
}

function paginateOf(json: Value, url: URL): Draft["paginate"] {
  const next = [...valuesIn(json)].find(
    ({ keys, value }) =>
      /next/i.test(keys.slice(-2).join(" ")) && typeof value === "string" && /^(https?:\/\/|\/|\?)/.test(value),
  );
  const param = ["page", "p", "pageNumber"].find((name) => /^\d+$/.test(url.searchParams.get(name) ?? ""));
  return next?.path ?? (param === undefined ? undefined : { param });
}

export function guessJson(json: Value, url: string): Draft | undefined {
  const lists = [...valuesIn(json)].flatMap(({ path, value }) =>
    Array.isArray(value) && value.some(isTable) ? [{ path, rows: value.filter(isTable) }] : [],
  );
  const [list] = lists.toSorted((a, b) => JSON.stringify(b.rows).length - JSON.stringify(a.rows).length);
  if (!list) return isTable(json) ? { summary: "one JSON object", fields: fieldsOfObjects([json]) } : undefined;
  return {
    summary: `${list.rows.length} rows of JSON`,
    each: `${list.path}[*]`,
    fields: fieldsOfObjects(list.rows),
    paginate: paginateOf(json, new URL(url)),
  };
}
