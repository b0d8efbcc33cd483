// Checks data against the schema, and cuts out what does not fit, so that the rest can still be checked for meaning.
import fitsSchema from "#fits-schema";
import type { ErrorObject, ValidateFunction } from "ajv";
import { lazy } from "../base/lazy.ts";
import type { Path, Source } from "../schema/place.ts";
import type { Item, Value } from "../values/value.ts";
import { mistakeOf, pathOf } from "./schema-errors.ts";
import { schemaAt } from "./schema-nodes.ts";

/** The build's other validator, which tells what is wrong. It is large, and most files have no need of it. */
const explainer = lazy<ValidateFunction>("./schema-mistakes.cjs");

function culpritOf({ keyword, params, propertyName, schemaPath }: ErrorObject, path: Path): Path | undefined {
  if (keyword === "if" || keyword === "propertyNames" || /\/oneOf\/\d/.test(schemaPath)) return undefined;
  const key = propertyName ?? (params as { additionalProperty?: string }).additionalProperty;
  return key === undefined ? path : [...path, key];
}

/** Lists keep their length, so that later members keep their places. */
function cutOut(data: Item, path: Path): void {
  const parent = path
    .slice(0, -1)
    .reduce<Value | undefined>((value, step) => (value as Item | undefined)?.[step], data);
  const key = path.at(-1) ?? "";
  if (typeof parent !== "object" || parent === null) return;
  const placeholder = schemaAt(path)?.placeholder;
  if (placeholder !== undefined) (parent as Item)[key] = structuredClone(placeholder);
  else if (Array.isArray(parent)) parent[Number(key)] = null;
  else delete parent[key];
}

/** Gives the places that were cut out. Only `pipeline` may be left with gaps. */
export function conform(data: Item, source: Source): Path[] {
  if (fitsSchema(data)) return [];
  const validate = explainer();
  const cut: Path[] = [];
  const isGap = (path: Path, error: ErrorObject): boolean =>
    path.length === 2 && path[0] === "pipeline" && error.data === null;
  for (let isFirst = true; !validate(data); isFirst = false) {
    const errors = (validate.errors ?? []).map((error) => ({ error, path: pathOf(error, data) }));
    for (const { error, path } of isFirst ? errors : []) {
      const mistake = mistakeOf(error, path);
      if (mistake) source.report(mistake);
    }
    const culprits = errors.flatMap(({ error, path }) => {
      if (isGap(path, error)) return [];
      // A member that was cut out takes its list with it.
      const culprit =
        error.data === null && typeof path.at(-1) === "number" ? path.slice(0, -1) : culpritOf(error, path);
      return culprit ? [culprit] : [];
    });
    if (culprits.length === 0) break;
    for (const path of culprits.toSorted((a, b) => b.length - a.length)) cutOut(data, path);
    cut.push(...culprits);
  }
  return cut;
}
