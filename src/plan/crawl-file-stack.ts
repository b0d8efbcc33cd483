// A crawl file with the files that it extends: their data laid over each other, and the mistakes found in them.
import { dirname, isAbsolute, join, resolve } from "node:path";
import { isScalar } from "yaml";
import { mergeDeep } from "../extract/request.ts";
import type { Mistake, Path, Source } from "../schema/place.ts";
import { STAGES } from "../stages/index.ts";
import { isTable, type Item, type Value } from "../values/value.ts";
import { CrawlFileError, type Diagnostic, locationOf, unplaced } from "./diagnostic.ts";
import { findPitfalls } from "./yaml-pitfalls.ts";
import { type Found, isWithinLimits, TOO_MUCH, YamlFile } from "./yaml-file.ts";

const OBJECT = "the crawl";

function startsWith(path: Path, prefix: Path): boolean {
  return prefix.every((step, index) => String(step) === String(path[index]));
}

/** Start URLs go to the first page type, so a file that brings its own start and its own first type keeps that first. */
function layOver(base: Value, newer: Value): Value {
  const merged = mergeDeep(base, newer);
  if (
    !isTable(merged) ||
    !isTable(base) ||
    !isTable(newer) ||
    !isTable(newer.pages) ||
    !isTable(base.pages) ||
    !isTable(merged.pages)
  )
    return merged;
  const leads = newer.start !== undefined && !Object.hasOwn(base.pages, Object.keys(newer.pages)[0] ?? "");
  return leads ? { ...merged, pages: { ...newer.pages, ...merged.pages } } : merged;
}

/** The kinds of stage that a base has, and the pipeline that replaces its own has not. */
function droppedStages(layers: Value[]): string[] {
  const [own, replaced = []] = layers.flatMap((layer) =>
    isTable(layer) && Array.isArray(layer.pipeline)
      ? [layer.pipeline.filter(isTable).flatMap((stage) => Object.keys(stage))]
      : [],
  );
  return [...new Set(replaced)].filter((name) => name in STAGES && !own?.includes(name));
}

export class CrawlFileStack implements Source {
  /** The crawl file first. None if the crawl was given as an object. */
  readonly files: YamlFile[] = [];
  readonly diagnostics: Diagnostic[] = [];
  readonly warnings: Diagnostic[] = [];
  data: Value;
  functions: Source["functions"];
  /** Where nothing more is reported: the value is unknown, or one message there is enough. */
  private readonly muted: Path[] = [];
  private readonly maimed = new Set<string>();
  /** Values that are in no file, such as the export that `-o` adds. */
  private readonly labels: [Path, string][] = [];

  /** `expand` fills in the variables of an `extends`. */
  constructor(source: string | object, expand: (text: string) => string) {
    if (typeof source === "string") this.files.push(new YamlFile(source));
    else if (!isWithinLimits(source)) throw new CrawlFileError([unplaced(OBJECT, TOO_MUCH)]);
    const layers = [this.files[0] ? this.files[0].data : (source as Item)];
    for (let [top] = layers; isTable(top) && typeof top.extends === "string"; top = layers.at(-1))
      layers.push(this.readBase(expand(top.extends)));
    // The copy parts what aliases share, so that each place can be filled in or cut out by itself.
    this.data = JSON.parse(JSON.stringify(layers.reduceRight(layOver))) as Value;
    const dropped = droppedStages(layers);
    if (dropped.length > 0) {
      const message = `This pipeline takes the place of the one that it extends, which has ${dropped.join(" and ")}.`;
      const fix = "Lists are not merged. Repeat those stages here if they are wanted.";
      this.warnings.push({ ...this.diagnose({ path: ["pipeline"], onKey: true, message, fix }), isWarning: true });
    }
    for (const { path, diagnostic } of this.files.flatMap(findPitfalls)) {
      this.diagnostics.push(diagnostic);
      this.mute(path);
    }
  }

  mute(path: Path): void {
    this.muted.push(path);
  }

  /** Whatever else seems wrong with a table that lost a key may only follow from that. */
  muteAround(path: Path): void {
    this.mute(path);
    this.maimed.add(path.slice(0, -1).join("/"));
  }

  label(path: Path, label: string): void {
    this.labels.push([path, label]);
  }

  isInCrawlFile(path: Path): boolean {
    return this.files.length === 0 || this.files[0]?.find(path).depth === path.length;
  }

  /** What a crawl reads is relative to the file that names it. */
  resolve(path: Path, relative: string): string {
    return isAbsolute(relative) ? relative : join(dirname(this.find(path)?.file.path ?? "."), relative);
  }

  locate(path: Path): string {
    return locationOf(this.diagnose({ path, message: "" }));
  }

  report(mistake: Mistake): void {
    if (this.muted.some((prefix) => startsWith(mistake.path, prefix))) return;
    if (mistake.onKey && [mistake.path, mistake.path.slice(0, -1)].some((path) => this.maimed.has(path.join("/"))))
      return;
    const diagnostic = this.diagnose(mistake);
    if (
      !this.diagnostics.some(
        (known) => locationOf(known) === locationOf(diagnostic) && known.message === diagnostic.message,
      )
    )
      this.diagnostics.push(diagnostic);
  }

  private readBase(written: string): Value {
    const last = this.files.at(-1);
    const path = isAbsolute(written) ? written : join(dirname(last?.path ?? "."), written);
    const refuse = (message: string): CrawlFileError => {
      const [start = 0, end = 0] = last?.find(["extends"]).value?.range ?? [];
      return new CrawlFileError([last?.diagnose(start, end, message) ?? unplaced(OBJECT, message)]);
    };
    if (this.files.some((file) => resolve(file.path) === resolve(path)))
      throw refuse(`${written} extends this file in turn.`);
    try {
      this.files.push(new YamlFile(path));
    } catch (error) {
      const [first] = error instanceof CrawlFileError ? error.diagnostics : [];
      throw first?.line === 0 ? refuse(first.message.replace("read it", `read ${path}`)) : error;
    }
    return this.files.at(-1)?.data ?? {};
  }

  private find(path: Path): (Found & { file: YamlFile }) | undefined {
    const candidates = this.files.map((file) => ({ ...file.find(path), file }));
    // A list is replaced whole, so its members are in the first file that has it.
    const listAt = path.findIndex((step) => typeof step === "number");
    const enough = listAt < 0 ? path.length : listAt;
    return candidates.find(({ depth }) => depth >= enough) ?? candidates.toSorted((a, b) => b.depth - a.depth)[0];
  }

  private diagnose({ path, message, fix, onKey }: Mistake): Diagnostic {
    const label = this.labels.find(([prefix]) => startsWith(path, prefix))?.[1];
    const found = label === undefined ? this.find(path) : undefined;
    if (!found) return unplaced(label ?? [OBJECT, path.join(".")].filter(Boolean).join(" at "), message, fix);
    const { key, value, file } = found;
    // A value that is absent, or takes many lines, is shown by its key.
    const isShown =
      value?.range &&
      value.range[1] > value.range[0] &&
      (isScalar(value) || !file.text.slice(value.range[0], value.range[1]).includes("\n"));
    const [start = 0, end = 0] = ((onKey || !isShown ? key : undefined) ?? value)?.range ?? [];
    return file.diagnose(start, end, message, fix);
  }
}
