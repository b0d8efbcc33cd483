import Big from "big.js";
import { checkField } from "../values/names.ts";
import { decimalMarkOf, readPrice } from "../values/number.ts";
import * as o from "../schema/options.ts";
import { compileTemplate } from "../values/template.ts";
import { toText } from "../values/value.ts";
import { defineStage, eachRow } from "./stage.ts";

const schema = o.keys(
  {
    field: o.filledText({
      description: "The field that holds the price. An item with none is dropped.",
      default: "price",
    }),
    rate: o.text({
      pattern: "^\\d+(\\.\\d+)? ?%$|\\{\\{",
      description: "A share, or a template that gives one.",
      expected: "a share with its sign, such as 15%, or a template",
    }),
    mode: o.choice(["add", "remove"], {
      description: "Adds the tax to a net price, or takes it out of a gross one.",
      default: "add",
    }),
    into: o.filledText({ description: "The field for the result. Default: `field`." }),
    decimals: o.whole({ minimum: 0, maximum: 10, description: "Digits after the point. Halves round up.", default: 2 }),
  },
  {
    required: ["rate"],
    description: "Adds or removes a tax, in decimal arithmetic.",
    examples: [{ field: "price", rate: "15%" }],
  },
);

export const vat = defineStage(schema, (given, planning) => {
  const { place, names, locale } = planning;
  const { field, rate, mode, decimals, into = field } = o.withDefaults(schema, given, "field", "mode", "decimals");
  checkField(field, names, given.field === undefined ? place : place.at("field"));
  const rateOf = compileTemplate(rate, place.at("rate"), names);
  const decimal = locale.locale === undefined ? undefined : decimalMarkOf(locale.locale);
  planning.adds(into, "number");
  return (context) =>
    eachRow(context, async (row) => {
      const value = row.item[field];
      const price = typeof value === "string" ? readPrice(value, decimal) : value;
      if (typeof price !== "number") return context.drop(row, `no ${field}`);
      const share = toText(await rateOf(row.item, row.facts));
      const percent = /^\s*(\d+(?:[.,]\d+)?)\s*%\s*$|^0$/.exec(share);
      if (!percent) throw place.at("rate").problem(`the rate is "${share}", not a share such as 15%`);
      const factor = new Big(percent[1]?.replace(",", ".") ?? 0).times("0.01").plus(1);
      row.item[into] = (mode === "add" ? factor.times(price) : new Big(price).div(factor))
        .round(decimals, Big.roundHalfUp)
        .toNumber();
      return row;
    });
});
