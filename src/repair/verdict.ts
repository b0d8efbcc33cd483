// What `repair` makes of one selector.
import type { Document } from "../document/document.ts";
import type { FieldOptions } from "../extract/field-options.ts";
import type { Path } from "../schema/place.ts";
import type { PageSample } from "../state/samples.ts";

/** The keys that say where a value comes from. `repair` changes no others. */
export const SOURCE_KEYS = ["column", "select", "jsonld", "regex", "json"] as const;
export type Source = Pick<FieldOptions, (typeof SOURCE_KEYS)[number]>;

export type Judgement =
  | { kind: "works" }
  | { kind: "mended"; source: Source; evidence: string }
  | { kind: "unsure"; reason: string };

/** `path` leads to the selector, or to the table that holds it. */
export type Verdict = Judgement & { path: Path };

/** A page as it is now, and what it gave before. */
export interface Revisited {
  page: Document;
  sample: PageSample;
}

export const WORKS: Judgement = { kind: "works" };
export const unsure = (reason: string): Judgement => ({ kind: "unsure", reason });

export function sourceOf(options: FieldOptions): Source {
  return Object.fromEntries(
    SOURCE_KEYS.flatMap((key) => (options[key] === undefined ? [] : [[key, options[key]]])),
  ) as Source;
}
