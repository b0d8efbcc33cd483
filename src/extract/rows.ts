import type { Place } from "../schema/place.ts";
import type { Document } from "../document/document.ts";
import { compileGather, fieldOptionsOf } from "./fields.ts";
import type { RowOptions } from "./page-options.ts";
import type { Match } from "../document/selectors/match.ts";

/** `each`: a field that takes every match and leaves it as it is. */
export function compileRows(each: RowOptions, place: Place): (page: Document) => Match[] {
  const options = fieldOptionsOf(each);
  if (options.value !== undefined) place.report("each takes a selector, not a template.");
  const gather = compileGather(
    { ...options, all: true, fields: {} },
    place,
    options === each ? place.at("select") : place,
    {},
  );
  return (page) => gather(page.root, page).values;
}
