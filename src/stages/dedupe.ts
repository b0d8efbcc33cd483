import { compactKey, digest } from "../base/hash.ts";
import { checkField } from "../values/names.ts";
import * as o from "../schema/options.ts";
import { isEmpty, isHelper, toList } from "../values/value.ts";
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

export const dedupe = defineStage(schema, (options, { place, names, signature }) => {
  const fields = toList(options?.key);
  for (const [name, at] of place.at("key").members(options?.key)) checkField(name, names, at);
  const memoryName = digest(JSON.stringify([signature, fields])).slice(0, 6);
  const reason = `same ${fields.join(" and ") || "item"}`;
  return (context) =>
    eachRow(context, (row) => {
      const { item } = row;
      const values =
        fields.length > 0
          ? fields.map((name) => item[name])
          : Object.keys(item)
              .filter((name) => !isHelper(name))
              .toSorted()
              .map((name) => [name, item[name] ?? null]);
      if (values.every(isEmpty)) return row;
      const key = compactKey(JSON.stringify(values));
      if (!context.memory.meet(`${context.index}${key}`)) return context.drop(row, reason);
      if (!options?.remember) return row;
      // A stand-in must not keep out the whole item that a later run gets.
      const marks = row.isPlaceholder ? [`?${memoryName}${key}`, memoryName + key] : [memoryName + key];
      if (marks.some((mark) => context.memory.wasGivenEarlier(mark)))
        return context.drop(row, "given by an earlier run");
      row.marks = [...(row.marks ?? []), ...marks.slice(0, 1)];
      return row;
    });
});
