import { compactKey, digest } from "../base/hash.ts";
import { checkField } from "../values/names.ts";
import * as o from "../schema/options.ts";
import { isEmpty, isHelper, type Item, toList, type Value } from "../values/value.ts";
import { defineStage, eachRow } from "./stage.ts";

const schema = o.either(
  [
    o.keys({
      key: o.oneOrList(o.filledText(), {
        description:
          "The field or fields that tell items apart. Default: the whole item. An item whose key is all empty is kept.",
      }),
      remember: o.flag({ description: "Also drops what earlier finished runs gave." }),
    }),
    o.shaped<null>({ type: "null" }),
  ],
  {
    description: "Keeps the first item for each key.",
    expected: "a table, such as { key: url }",
    examples: [{ key: "url" }],
  },
);

function wholeOf(item: Item): Value[] {
  return Object.keys(item)
    .filter((name) => !isHelper(name))
    .toSorted()
    .map((name) => [name, item[name] ?? null]);
}

export const dedupe = defineStage(
  schema,
  (options, { place, names, signature }) => {
    const fields = toList(options?.key);
    for (const [name, at] of place.at("key").members(options?.key)) checkField(name, names, at);
    const memoryName = digest(JSON.stringify([signature, fields])).slice(0, 6);
    const reason = `same ${fields.join(" and ") || "item"}`;
    return (context) =>
      eachRow(context, (row) => {
        const { delivery, keys, index } = context;
        let values = fields.length > 0 ? fields.map((name) => row.item[name]) : wholeOf(row.item);
        // Its key may be on the page that it lacks, and it must not come again with every run.
        if (row.isPlaceholder && options?.remember && values.every(isEmpty)) values = wholeOf(row.item);
        if (values.every(isEmpty)) return row;
        const key = compactKey(JSON.stringify(values));
        if (!keys.add(`${index}${key}`)) return context.drop(row, reason);
        if (!options?.remember) return row;
        if (delivery.wasRemembered(memoryName + key)) return context.dropKnown(row);
        row.ack = delivery.remember(row.ack, memoryName + key);
        return row;
      });
  },
  (options) => ({ isIncremental: options?.remember, keepsFirstItem: true }),
);
