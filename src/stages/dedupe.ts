import { compactKey, digest } from "../base/hash.ts";
import { once } from "../base/lazy.ts";
import { roughDatesIn, steadyJson } from "../values/dates/rough.ts";
import { lastingKeys } from "../values/dates/undated.ts";
import { checkField } from "../values/names.ts";
import * as o from "../schema/options.ts";
import { isEmpty, isHelper, type Item, toList, type Value } from "../values/value.ts";
import { defineStage, eachRow } from "./stage.ts";
import { asDownloaded, sourceOf } from "./steady-values.ts";

const schema = o.either(
  [
    o.keys({
      key: o.oneOrList(o.filledText(), {
        description:
          "The field or fields that tell items apart. Default: all but helpers, and those that depend on the time. An item whose key is all empty is kept.",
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

export const dedupe = defineStage(
  schema,
  (options, planning) => {
    const { place, names, signature } = planning;
    const fields = toList(options?.key);
    for (const [name, at] of place.at("key").members(options?.key)) checkField(name, names, at);
    const memoryName = digest(JSON.stringify([signature, fields])).slice(0, 6);
    const reason = `same ${fields.join(" and ") || "item"}`;
    const [timeFields, inputs, downloadFields] = [
      planning.timeFields(),
      planning.inputs(),
      new Set(planning.downloadFields),
    ];
    const valuesOf = (item: Item, isWhole: boolean, read: (name: string) => Value): Value[] =>
      isWhole
        ? Object.keys(item)
            .filter((name) => !isHelper(name) && !timeFields.has(name))
            .toSorted()
            .map((name) => [name, downloadFields.has(name) ? asDownloaded(item[name] ?? null) : read(name)])
        : fields.map(read);
    return (context) =>
      eachRow(context, (row) => {
        const { delivery, keys, index } = context;
        const { item, facts, isPlaceholder } = row;
        const hasNoKey = fields.every((name) => isEmpty(item[name]));
        // Its key may be on the page that it lacks, and it must not come again with every run.
        const isWhole = fields.length === 0 || (hasNoKey && isPlaceholder === true && options?.remember === true);
        const values = valuesOf(item, isWhole, (name) => item[name] ?? null);
        if (values.every(isEmpty)) return row;
        const exactKey = compactKey(JSON.stringify(values));
        const sources = once(() => valuesOf(item, isWhole, (name) => sourceOf(item, name, inputs)));
        const rough = facts.roughDates && roughDatesIn(sources(), facts.roughDates);
        if (!keys.add(`${index}${rough ? compactKey(steadyJson(sources(), rough)) : exactKey}`))
          return context.dropRepeated(row, reason);
        if (!options?.remember) return row;
        if (delivery.wasRemembered(memoryName + exactKey)) return context.dropKnown(row);
        const [key] = lastingKeys(sources(), facts.roughDates, (start) => delivery.keysFrom(memoryName, start));
        if (key !== undefined && delivery.wasRemembered(memoryName + key)) return context.dropKnown(row);
        row.ack = delivery.remember(row.ack, memoryName + (key ?? exactKey));
        return row;
      });
  },
  (options) => ({ isIncremental: options?.remember, keepsFirstItem: true }),
);
