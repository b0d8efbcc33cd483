// Whether a field still gives what it gave, and if not, what does. A wrong selector is worse than a missing one.
import type { Locale } from "../document/document.ts";
import type { FieldOptions } from "../extract/field-options.ts";
import type { Example } from "../learn/candidates.ts";
import { findField, type Finding } from "../learn/find-field.ts";
import { readerOf } from "../learn/reading.ts";
import { EXACT, NEARLY, resemblance, similarity } from "../learn/similarity.ts";
import { formatCount } from "../values/units.ts";
import { excerpt, isEmpty, toList, toText, type Value } from "../values/value.ts";
import { type Judgement, sourceOf, unsure, WORKS } from "./verdict.ts";

export interface FieldCase {
  name: string;
  options: FieldOptions;
  examples: Example[];
  /** What an example is: a page or a row. */
  noun: string;
  locale: Locale;
  others: Value[];
}

const MOST = 0.75;
/** Above this, a selector goes by position or by a generated name, and little evidence will not do for it. */
const LASTING = 6.5;

/** The keys that make the field's value of what its source finds. */
export function stepsOf(options: FieldOptions): FieldOptions {
  const { select: _, column: __, jsonld, json, default: ___, ...steps } = options;
  return jsonld === undefined && json !== undefined ? { ...steps, json } : steps;
}

const shapeOf = (value: Value): string => toText(value).replaceAll(/\d[\d.,]*/g, "0");
const variety = (values: Value[]): number => new Set(values.map(toText)).size;
const shown = (value: Value | undefined): string => excerpt(JSON.stringify(value ?? null), 50);

function search({ name, options, locale, others }: FieldCase, examples: Example[]): Finding | undefined {
  const { json, ...plain } = stepsOf(options);
  const hint = `${name} ${toList(options.select)
    .join(" ")
    .replaceAll(/::.*|\b(div|span|li|ul|a|p)\b/g, "")}`;
  return findField(examples, {
    name: hint,
    steps:
      json === undefined
        ? [plain]
        : [
            { ...plain, json },
            { ...plain, regex: undefined },
          ],
    locale,
    others,
    mayHaveChanged: true,
  });
}

function doubtOf(found: Finding, examples: Example[]): string | undefined {
  const known = examples.filter(({ value }) => !isEmpty(value));
  const answered = examples.filter(({ value }, at) => !isEmpty(value) && !isEmpty(found.values[at]));
  const hasMovedOn = examples.every(
    ({ value }, at) =>
      isEmpty(value) ||
      resemblance(found.values[at], value) >= NEARLY ||
      shapeOf(found.values[at] ?? null) === shapeOf(value),
  );
  const isEnough =
    found.right >= MOST * known.length ||
    (found.right >= 2 &&
      found.cost <= LASTING &&
      (hasMovedOn || (answered.length === known.length && 2 * found.right >= known.length)));
  if (!isEnough) return `only ${found.right} of ${known.length} old values`;
  const values = known.map(({ value }) => value);
  const isTelling = variety(values) > 2 || values.some((value) => toText(value).length > 4);
  return isTelling || found.cost <= LASTING ? undefined : "values so short that they may match by chance";
}

function propose(
  { noun }: FieldCase,
  found: Finding,
  examples: Example[],
  source = sourceOf(found.options),
): Judgement {
  const [doubt, known] = [doubtOf(found, examples), examples.filter(({ value }) => !isEmpty(value)).length];
  if (doubt !== undefined)
    return unsure(`the best selector, ${toText(source.select ?? source.json ?? source.column)}, gives ${doubt}`);
  const moved = examples.findIndex(({ value }, at) => !isEmpty(value) && similarity(found.values[at], value) < EXACT);
  const [was, is] = [shown(examples[moved]?.value), shown(found.values[moved])];
  const change = moved < 0 ? "" : was === is ? "; some texts have been edited" : `; ${was} is now ${is}`;
  return { kind: "mended", source, evidence: `${found.right} of ${formatCount(known, noun)}${change}` };
}

/** Gives nothing for a field that has no selector, or had no value. */
export function mendField(field: FieldCase): Judgement | undefined {
  const { options, locale, noun } = field;
  const isAbsent = (value: Value): boolean =>
    isEmpty(value) || toText(value) === toText(options.default) || (options.type === "exists" && value === false);
  const examples = field.examples.map((example) => ({
    ...example,
    value: isAbsent(example.value) ? null : example.value,
  }));
  const known = examples.filter(({ value }) => value !== null);
  if (options.value !== undefined || options.auto || known.length === 0) return undefined;
  const now = known.map(readerOf({ ...options, fields: undefined, ...(options.fields && { type: "exists" }) }, locale));
  const lost = known.filter((_, at) => isAbsent(now[at] ?? null) || (options.fields && now[at] === false));
  if (options.fields ?? options.type === "exists")
    return lost.length < known.length
      ? WORKS
      : unsure(
          `it matches nothing, and ${options.fields ? "a field with inner fields" : "type: exists"} has no value to search for`,
        );
  const same = known.filter(({ value }, at) => similarity(now[at], value) > EXACT).length;
  if (lost.length <= (1 - MOST) * known.length && 2 * same >= known.length) return WORKS;
  const found = search(field, examples);
  const exact = examples.filter(
    ({ value }, at) => value !== null && similarity(found?.values[at], value) > EXACT,
  ).length;
  if (lost.length > (1 - MOST) * known.length) {
    const judged = found && found.right > same ? propose(field, found, examples) : undefined;
    if (judged?.kind === "mended" || lost.length === known.length)
      return (
        judged ?? unsure(`it finds nothing, and no selector gives its old values, such as ${shown(known[0]?.value)}`)
      );
    // Only some pages have the new design.
    const more = lost.length > 1 && options.select !== undefined ? search(field, lost) : undefined;
    const fits =
      more?.options.select !== undefined && more.options.regex === options.regex && more.options.json === options.json;
    return fits
      ? propose(field, more, lost, {
          ...sourceOf(options),
          select: [...toList(options.select), ...toList(more.options.select)],
        })
      : unsure(`it finds nothing in ${lost.length} of ${formatCount(known.length, noun)} that had a value`);
  }
  // It gives other values than it did. Prices, counts and dates do so by themselves, and their old values may still be shown.
  const isStuck = known.length > 2 && variety(now) === 1 && variety(known.map(({ value }) => value)) > 2;
  const mayHaveMoved =
    !isStuck &&
    known.every(({ value }, at) => lost.includes(known[at] as Example) || shapeOf(value) === shapeOf(now[at] ?? null));
  // A text that has only been edited needs no pattern to make it the old one again.
  const isEdited = known.length < 3 && found?.options.regex !== options.regex;
  const isElsewhere = found !== undefined && exact >= MOST * known.length && !isEdited;
  const change = `it gives ${shown(now[0])} where it gave ${shown(known[0]?.value)}`;
  if (isElsewhere && !mayHaveMoved) return propose(field, found, examples);
  if (isElsewhere && known.length > 2)
    return unsure(`${change}, which now stands at ${toText(found.options.select ?? found.options.json)}`);
  return isStuck ? unsure(`${change}, and the same in every ${noun}`) : WORKS;
}
