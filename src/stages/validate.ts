import type * as AjvModule from "ajv";
import { lazy } from "../base/lazy.ts";
import { checkField } from "../values/names.ts";
import { matches } from "../values/pattern.ts";
import * as o from "../schema/options.ts";
import { FinalProblem, messageOf, Problem } from "../base/problem.ts";
import { isEmpty, type Item, toList, withoutHelpers } from "../values/value.ts";
import { defineStage, eachRow } from "./stage.ts";

const drafts = { usual: lazy<typeof AjvModule>("ajv"), latest: lazy<typeof AjvModule>("ajv/dist/2020.js") };
const formats = lazy<(ajv: AjvModule.Ajv) => void>("ajv-formats");

const schema = o.keys(
  {
    required: o.oneOrList(o.filledText(), {
      description: 'Fields that must not be `null`, `""` or `[]`. 0 and `false` are values.',
    }),
    schema: o.shaped<Item>({
      type: "object",
      description: "A JSON Schema for the item: draft 7, or 2020-12 if `$schema` says so.",
    }),
    onFail: o.choice(["drop", "stop"], { description: "Drops the item, or fails the run.", default: "drop" }),
  },
  { description: "Checks each item.", examples: [{ required: ["title", "price"] }] },
);

/** ajv tells one pattern from another by its text. */
const regExp = Object.assign(
  (source: string, flags: string) => {
    const pattern = new RegExp(source, flags);
    return { test: (text: string): boolean => matches(pattern, text), toString: (): string => String(pattern) };
  },
  { code: "" },
);

/** Gives why an item does not fit. */
function compileSchema(itemSchema: Item): (item: Item) => string | undefined {
  const { default: Ajv } = (
    JSON.stringify(itemSchema.$schema ?? "").includes("2020-12") ? drafts.latest : drafts.usual
  )();
  const ajv = new Ajv({ strictTypes: false, strictTuples: false, logger: false, code: { regExp } });
  formats()(ajv);
  try {
    const fits = ajv.compile(itemSchema);
    return (item) => {
      const [error] = fits(withoutHelpers(item)) ? [] : (fits.errors ?? []);
      return (
        error &&
        `${error.instancePath.slice(1).replaceAll(/\/\d+/g, "[]").replaceAll("/", ".") || "the item"} ${error.message}`
      );
    };
  } catch (error) {
    throw new Problem(
      `This is not a JSON Schema: ${
        messageOf(error)
          .replace(/^(strict mode|schema is invalid): /, "")
          .replaceAll("data/", "")
          .split(", ", 1)[0]
      }.`,
    );
  }
}

export const validate = defineStage(schema, (options, { place, names }) => {
  const { schema: itemSchema, onFail } = options;
  const required = toList(options.required);
  for (const [name, at] of place.at("required").members(options.required)) checkField(name, names, at);
  if (required.length === 0 && !itemSchema)
    place.reportKey("validate has nothing to check.", "Give it required or schema.");
  const misfit = itemSchema && place.at("schema").attempt(() => compileSchema(itemSchema), undefined);
  return (context) =>
    eachRow(context, (row) => {
      const missing = required.find((name) => isEmpty(row.item[name]));
      const reason = missing === undefined ? misfit?.(row.item) : `no ${missing}`;
      if (reason === undefined) return row;
      if (onFail === "stop")
        throw new FinalProblem(place.problem(`An item from ${row.facts.url} failed validate: ${reason}.`).message);
      return context.reject(row, reason);
    });
});
