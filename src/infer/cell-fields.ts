// Names and types a table's columns.
import { type Element, inside } from "../document/tree/nodes.ts";
import { visibleText } from "../document/tree/text.ts";
import { type DraftField, fieldName, typeOf } from "./draft.ts";
import { childrenOf, leadsToAnotherPage, outwards } from "./layout.ts";
import { classesOf, valuesOf } from "./selectors.ts";

function headsOver(row: Element): Element[] {
  const table = outwards(row).find(({ name }) => name === "table") ?? row;
  const isHeader = (above: Element): boolean =>
    above.parent?.name === "thead" ||
    childrenOf(above).every(({ name }) => name === "th") ||
    (above === inside(table).find(({ name }) => name === "tr") &&
      childrenOf(above).every((cell) => visibleText(cell) !== ""));
  return childrenOf(
    inside(table).findLast(
      (above) =>
        above.name === "tr" &&
        above.index < row.index &&
        childrenOf(above).length === childrenOf(row).length &&
        isHeader(above),
    ),
  );
}

export function cellFields(rows: Element[]): DraftField[] {
  const heads = headsOver(rows[0] as Element);
  const cells = rows.map(childrenOf).reduce((most, some) => (some.length > most.length ? some : most));
  const linked = cells.find((cell) => visibleText(cell) !== "" && inside(cell).some(leadsToAnotherPage));
  return cells.flatMap((cell, index) => {
    const select = `:scope > :nth-child(${index + 1})`;
    const values = valuesOf(select, rows);
    if (!values) return [];
    const type = typeOf(values);
    const head = heads[index];
    const byContent = type === "price" || type === "date" ? type : cell === linked ? "title" : `column_${index + 1}`;
    const name = fieldName((head && visibleText(head)) || (classesOf(cell)[0] ?? ""), byContent);
    return [{ name, options: { select, type }, sample: values[0] ?? "" }];
  });
}
