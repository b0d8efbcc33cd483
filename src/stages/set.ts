import type { Note } from "../document/document.ts";
import { computedField, fieldNames, type FieldOptions } from "../extract/field-options.ts";
import { compileField, kindOfField } from "../extract/fields.ts";
import { readsAny } from "../extract/time-fields.ts";
import * as o from "../schema/options.ts";
import { tally } from "../values/tally.ts";
import { isTemplate } from "../values/template.ts";
import { isTable, type Value } from "../values/value.ts";
import { defineStage, eachRow } from "./stage.ts";
import { formerName } from "./steady-values.ts";

const setting = o.either([o.shaped<Value>({ type: ["string", "number", "boolean", "null", "array"] }), computedField], {
  placeholder: null,
});

const schema = o.table(setting, {
  minProperties: 1,
  propertyNames: fieldNames,
  description: "Sets fields, in order: each to a template, a constant, or a field's table with `value`.",
  examples: [{ label: "{{ title }} ({{ price }})" }],
});

export const set = defineStage(schema, (settings, planning) => {
  const setters = Object.entries(settings).map(([name, written]) => {
    const options = (isTable(written) ? written : { value: written }) as FieldOptions;
    const read = compileField(
      name,
      isTemplate(written) ? (written as string) : options,
      planning.place.at(name),
      planning.names,
      planning.locale,
    );
    const isDateRewritten = planning.columns.get(name)?.startsWith("date") && readsAny(written, [name]);
    planning.adds(name, kindOfField(options));
    return { name, read, former: isDateRewritten && planning.isComparedLater ? formerName(name) : undefined };
  });
  return (context) =>
    eachRow(context, async (row) => {
      const { item, facts } = row;
      const page = { facts, notes: [] as Note[], language: "", resolve: (href: string) => URL.parse(href, facts.url) };
      for (const { name, read, former } of setters) {
        if (former !== undefined) item[former] ??= item[name] ?? null;
        item[name] = await read({ scope: null, page, item, found: false });
      }
      for (const { subject, example } of page.notes) tally(context.figures.notes, `unreadable ${subject}`, example);
      return row;
    });
});
