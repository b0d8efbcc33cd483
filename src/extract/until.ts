// `paginate.until`: the user's own word on where a chain ends.
import type { Place } from "../schema/place.ts";
import { compileExpression, holds, type Variables } from "../values/expression.ts";
import type { Names } from "../values/names.ts";
import type { Item } from "../values/value.ts";

export interface Until {
  readsNew: boolean;
  holds(item: Item, variables: Variables): Promise<boolean>;
  /** On a page with no rows, only what it shows counts: `$not(more)` would hold for any error page. */
  holdsWithoutRows(item: Item, variables: Variables, before: Item | undefined): Promise<boolean>;
}

export const readsNew = (source = ""): boolean => /\$new\b/.test(source);

export function compileUntil(source: string, place: Place, names: Names): Until {
  const evaluate = compileExpression(source, place, { ...names, variables: ["new"] });
  const test = async (item: Item, variables: Variables): Promise<boolean> => holds(await evaluate(item, variables));
  return {
    readsNew: readsNew(source),
    holds: test,
    async holdsWithoutRows(item, variables, before) {
      // It did not hold for the page before, so with that page's fields it holds only by the status or the URL.
      if (before && (await test(before, variables))) return true;
      const blank = Object.fromEntries(
        Object.entries(item).map(([name, value]) => [name, typeof value === "boolean" ? false : null]),
      );
      return (await test(item, variables)) && !(await test(blank, { status: 200 }));
    },
  };
}
