import { whenReady } from "../base/waiting.ts";
import { compileExpression, holds } from "../values/expression.ts";
import * as o from "../schema/options.ts";
import { defineStage, eachRow } from "./stage.ts";

const schema = o.filledText({
  description: "Keeps the items for which this expression holds.",
  expected: "an expression",
  examples: ["price < 100"],
});

export const filter = defineStage(schema, (source, { place, names }) => {
  const test = compileExpression(source, place, names);
  const reason = /^\w+$/.test(source) ? `not ${source}` : `not (${source})`;
  return (context) =>
    eachRow(context, (row) =>
      whenReady(test(row.item, row.facts), (verdict) => (holds(verdict) ? row : context.drop(row, reason))),
    );
});
