// Compiles the pipeline, following which fields each page type's items have at each stage.
import type { FieldOptions } from "../extract/field-options.ts";
import { columnsOf, fieldOptionsOf } from "../extract/fields.ts";
import { followsOf } from "../extract/page-graph.ts";
import type { Site } from "../extract/site.ts";
import { inputsOf, timeFieldsOf } from "../extract/time-fields.ts";
import { type StageName, STAGES } from "../stages/index.ts";
import type { Destination, Planning, StageDefinition, Traits } from "../stages/stage.ts";
import { compileExpression } from "../values/expression.ts";
import type { Names } from "../values/names.ts";
import { suggest } from "../base/nearest.ts";
import type { Place } from "../schema/place.ts";
import { type Columns, isHelper, mergeColumns, toList } from "../values/value.ts";
import type { PlannedStage } from "./plan.ts";
import type { StageEntry } from "./schema.ts";

export interface PipelineSetting {
  site: Site;
  isIncremental: boolean;
  /** False if a mistake has hidden some of the fields. */
  knowsFields: boolean;
  resolve(place: Place, path: string): string;
}

function definitionsOf({ spec }: Site, field: string): FieldOptions[] {
  return Object.values(spec.pages)
    .flatMap((page) => [page.fields, ...followsOf(page).map((entry) => entry.carry)])
    .flatMap((fields) => (fields && Object.hasOwn(fields, field) ? [fieldOptionsOf(fields[field] ?? {})] : []));
}

function membersOf(site: Site, field: string): Columns | undefined {
  const inner = definitionsOf(site, field).flatMap(({ fields }) => (fields ? [fields] : []));
  return inner.length > 0
    ? new Map([...inner.map((fields) => columnsOf(fields)).reduce(mergeColumns)].filter(([name]) => !isHelper(name)))
    : undefined;
}

function nameOf(entry: StageEntry): StageName {
  return Object.keys(entry).find((key) => key in STAGES) as StageName;
}

export function traitsOf(entry: StageEntry | null): Traits {
  return entry ? (STAGES[nameOf(entry)] as StageDefinition).traits(entry[nameOf(entry)]) : {};
}

/** A `null` entry is one that had a mistake. `names` are the fields that any item has had by the end. */
export function planPipeline(
  entries: (StageEntry | null)[],
  root: Place,
  setting: PipelineSetting,
): { pipeline: PlannedStage[]; names: Names; prints: boolean } {
  const { site, isIncremental } = setting;
  const shapes = new Map(
    [...site.pages]
      .filter(([, type]) => type.shape.givesItems)
      .map(([name, type]) => [name, new Map(type.shape.columns)]),
  );
  const targets = new Set<string>();
  const rewritten = new Set<string>();
  const downloadFields = new Set<string>();
  const definitions = Object.values(site.spec.pages)
    .flatMap((page) => [page.fields, ...followsOf(page).map((entry) => entry.carry)])
    .flatMap((fields): [string, unknown][] => Object.entries(fields ?? {}));
  const signatureOf = (entry: StageEntry): string => JSON.stringify([entry.from, entry.when]);
  let { knowsFields } = setting;
  const unionOf = (some: Columns[]): Columns => some.reduce(mergeColumns, new Map());

  const pipeline = entries.flatMap((entry, index): PlannedStage[] => {
    if (!entry) {
      knowsFields = false;
      return [];
    }
    const place = root.at(index);
    const name = nameOf(entry);
    const earlier = entries.slice(0, index).filter((other) => other !== null);
    let destination: Destination | undefined;
    for (const [type, at] of place.at("from").members(entry.from)) {
      if (!shapes.has(type) && setting.knowsFields)
        at.report(
          site.pages.has(type) ? `The page type "${type}" gives no items.` : `There is no page type "${type}".`,
          suggest(type, shapes.keys(), "page types with items"),
        );
    }
    const from = entry.from === undefined ? undefined : new Set(toList(entry.from));
    const affected = [...shapes].filter(([type]) => from?.has(type) ?? true).map(([, columns]) => columns);
    const columns = unionOf(affected);
    const names = { fields: knowsFields && affected.length > 0 ? columns : undefined };
    const when = entry.when === undefined ? undefined : compileExpression(entry.when, place.at("when"), names);
    const planning: Planning = {
      place: place.at(name),
      columns,
      names,
      isIncremental: isIncremental || earlier.some((other) => traitsOf(other).comparesRuns),
      isComparedLater: entries
        .slice(index + 1)
        .map(traitsOf)
        .some((traits) => traits.comparesRuns ?? traits.keepsFirstItem),
      locale: site.spec,
      crawl: site.spec.name,
      signature: signatureOf(entry),
      ordinal: earlier.filter((other) => nameOf(other) === name && signatureOf(other) === signatureOf(entry)).length,
      timeFields: () => timeFieldsOf([...definitions, ...earlier.flatMap((other) => Object.entries(other.set ?? {}))]),
      inputs: () =>
        inputsOf(
          definitions,
          earlier.flatMap((other) =>
            other.set ? [{ fields: other.set, isForAll: (other.when ?? other.from) === undefined }] : [],
          ),
        ),
      downloadFields,
      hasPageCode: [...site.pages.values()].some(({ shape }) => shape.isOpen),
      // With `when`, some items keep the value that they had.
      adds(field, kind) {
        rewritten.add(field);
        for (const shape of [columns, ...affected]) {
          if (when) mergeColumns(shape, new Map([[field, kind]]));
          else shape.set(field, kind);
        }
      },
      removes: (field) => affected.forEach((shape) => when ?? shape.delete(field)),
      addsUnknown: () => (knowsFields = false),
      membersOf: (field) => membersOf(site, field),
      textSelectorsOf: (field) =>
        rewritten.has(field) || earlier.some((other) => traitsOf(other).runsUserCode)
          ? []
          : definitionsOf(site, field).flatMap(({ select, ...others }) =>
              Object.keys(others).every((key) => key === "all") ? toList(select) : [],
            ),
      resolve: (path) => setting.resolve(place, path),
      exportsTo(target, at) {
        if (targets.has(target.name))
          at.report("An earlier export writes to the same place.", "Give each export a target of its own.");
        targets.add(target.name);
        destination = target;
      },
    };
    const open = (STAGES[name] as StageDefinition).plan(entry[name], planning);
    return [{ name, when, from, open, destination, traits: traitsOf(entry) }];
  });
  return {
    pipeline,
    prints: targets.has("-"),
    names: { fields: knowsFields ? unionOf([...shapes.values()]) : undefined },
  };
}
