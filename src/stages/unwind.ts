import { namesOf } from "../delivery/row-names.ts";
import { checkField } from "../values/names.ts";
import * as o from "../schema/options.ts";
import { isEmpty, isTable, type Item, toList, type Value } from "../values/value.ts";
import { defineStage, eachRow } from "./stage.ts";

const schema = o.filledText({
  description:
    "Gives one item for each member of this list field, with the item's other fields. A member's own `fields` take the list's place; any other member keeps the list's name. An item with an empty list is kept.",
  expected: "the name of a list field",
  examples: ["variants"],
});

export const unwind = defineStage(schema, (field, planning) => {
  checkField(field, planning.names, planning.place);
  const members = planning.membersOf(field);
  if (members) planning.removes(field);
  for (const [name, kind] of members ?? [[field, "any"] as const]) planning.adds(name, kind);

  const itemFor = (item: Item, member: Value): Item => {
    if (!members) return { ...item, [field]: member };
    const { [field]: _, ...result } = item;
    for (const name of members.keys()) {
      const value = isTable(member) ? (member[name] ?? null) : null;
      if (!isEmpty(value) || isEmpty(result[name])) result[name] = value;
    }
    return result;
  };
  return (context) =>
    eachRow(context, (row) => {
      const filled = toList(row.item[field]).filter((member) => !isEmpty(member));
      const list = filled.length > 0 ? filled : [null];
      context.figures.added += list.length - 1;
      const labels = row.ack.isTracked ? namesOf(list.map((member) => JSON.stringify(member))) : [];
      const parts = list.flatMap((member, number) => {
        const step = { by: field, number, label: member === null ? undefined : `.${labels[number]}`, isMember: true };
        return context.partOf(row, itemFor(row.item, member), step) ?? [];
      });
      row.ack.close();
      return parts;
    });
});
