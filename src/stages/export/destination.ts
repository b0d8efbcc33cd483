// Works out what an export's target is, and checks the options against it.
import { portablePath } from "../../base/files.ts";
import { digest } from "../../base/hash.ts";
import { DATABASES } from "../../databases/index.ts";
import type { DatabaseKind } from "../../databases/table.ts";
import { canWrite, refusalsIn } from "../../formats/encoding.ts";
import type { Format } from "../../formats/format.ts";
import { FORMATS } from "../../formats/index.ts";
import { BUCKET_SCHEMES, schemeOf } from "../../stores/open.ts";
import { checkField } from "../../values/names.ts";
import { nearest } from "../../base/nearest.ts";
import type { Place } from "../../schema/place.ts";
import { Problem } from "../../base/problem.ts";
import { timeInName } from "../../values/units.ts";
import { evaluateParts, parseTemplate } from "../../values/template.ts";
import { maskPasswords } from "../../values/url.ts";
import { type Columns, type Item, toList, toText } from "../../values/value.ts";
import type { Destination, Planning, StageContext } from "../stage.ts";
import { databasePublisher, openDatabaseSink } from "./database-sink.ts";
import { openFileSink, openStreamSink } from "./file-sink.ts";
import { folderPublisher, openFolderSink } from "./folder-sink.ts";
import type { ExportOptions } from "./options.ts";
import type { Sink } from "./sink.ts";

export interface PlannedDestination extends Destination {
  isTabular: boolean;
  isFile: boolean;
  /** Why it can never take an item, naming the field. */
  refusalOf?: ((item: Item) => string | undefined) | undefined;
  open(context: StageContext): Promise<Sink>;
}

type Refuse = (keys: (keyof ExportOptions)[], why: string) => void;

const KINDS: Record<string, Format | DatabaseKind> = { ...FORMATS, ...DATABASES };

function kindOf({ to, format }: ExportOptions): [name: string, kind: Format | DatabaseKind] {
  const scheme = schemeOf(to);
  if (scheme !== undefined && !BUCKET_SCHEMES.includes(scheme)) {
    const known = Object.entries(DATABASES).find(([, kind]) => kind.schemes?.includes(scheme));
    if (known) return known;
    throw new Problem(
      `There is no export to ${scheme}://.`,
      `The schemes are: ${[...BUCKET_SCHEMES, ...Object.values(DATABASES).flatMap((kind) => kind.schemes ?? [])].join(", ")}.`,
    );
  }
  const ending = /\.(\w+)$/.exec(to.replace(/\.gz$/, ""))?.[1]?.toLowerCase() ?? "";
  const wanted = format ?? (to === "-" ? "jsonl" : undefined);
  const found = Object.entries(KINDS).find(([name, kind]) =>
    wanted ? name === wanted : kind.endings?.includes(ending),
  );
  if (found) return found;
  const endings = Object.values(KINDS).flatMap((kind) => kind.endings ?? []);
  const near = ending && nearest(ending, endings);
  throw new Problem(
    `The name "${to}" does not tell the format.`,
    near ? `Did you mean .${near}?` : `End it in .${endings.join(", .")}, or set format.`,
  );
}

/** It holds for another password, other settings of the connection, and a project that has moved. */
function nameOf(target: string, crawl: string, table = ""): string {
  const path = target.replaceAll(/\{\{ *\$crawl *\}\}/g, crawl);
  if (path === "-") return path;
  return digest(`${schemeOf(path) ? maskPasswords(path).split("?", 1)[0] : portablePath(path)} ${table}`).slice(0, 12);
}

function planDatabase(
  name: string,
  kind: DatabaseKind,
  options: ExportOptions,
  columns: Columns,
  { place, names, crawl }: Planning,
  refuse: Refuse,
): PlannedDestination {
  const { to: target, table } = options;
  refuse(["append", "batch", "encoding", "delimiter", "raw"], `belongs to files; ${name} always adds its rows`);
  if (!kind.takesKey) refuse(["key"], `has no meaning for ${name}`);
  if (!kind.endings) refuse(["format"], `has no meaning for ${name}`);
  else if (target === "-" || target.endsWith(".gz") || schemeOf(target) !== undefined)
    place.report(`${name} needs a plain local file.`);
  for (const [field, at] of place.at("key").members(options.key))
    checkField(field, { fields: names.fields && columns }, at);
  if (/\{\{(?! *\$crawl *\}\})/.test(target)) place.report("A database's address may hold only {{ $crawl }}.");
  const settings = {
    target: target.replaceAll(/\{\{.*?\}\}/g, crawl),
    table,
    key: toList(options.key),
    columns,
    crawl,
  };
  const plan = { name: nameOf(target, crawl, table), kind, settings, isLive: options.live ?? kind.isQueue === true };
  return {
    ...plan,
    isKeyed: settings.key.length > 0,
    isTabular: false,
    isFile: false,
    refusalOf: kind.refusals?.(settings),
    open: (context) => openDatabaseSink(plan, context),
    publisher: (context) => databasePublisher(plan, context),
  };
}

function planFile(
  name: string,
  format: Format,
  options: ExportOptions,
  columns: Columns,
  planning: Planning,
  refuse: Refuse,
  at: Place,
): PlannedDestination {
  const { to, batch, delimiter, raw, encoding = "utf-8" } = options;
  const { place } = planning;
  refuse(["key", "table", "live"], "belongs to a database");
  refuse(
    (["delimiter", "raw"] as const).filter((key) => !format.takes?.includes(key)),
    `has no meaning for ${name}`,
  );
  if (to === "-") refuse(["append", "batch"], "has no meaning for standard output");
  if (!format.isText) refuse(["encoding"], `has no meaning for ${name}`);
  if (!format.isText && to.endsWith(".gz"))
    at.report(`Only a text format can be packed with .gz, and ${name} is not one.`);
  if (!canWrite(encoding))
    place
      .at("encoding")
      .report(
        `"${encoding}" is not an encoding that can be written.`,
        "Examples: utf-8, utf-16, gb18030, windows-1252, shift_jis.",
      );
  if (/\$(url|query|page|pageNumber|depth|status|fetchedAt)\b/.test(to))
    at.report("A file's path is the same for all items.", "It may hold {{ $crawl }}, {{ $time }} and {{ $batch }}.");
  if (to !== "-" && (batch !== undefined) !== to.includes("$batch"))
    at.report(batch ? "With batch, the path needs {{ $batch }}." : "{{ $batch }} needs the option batch.");
  const append = options.append ?? planning.isIncremental;
  if (append && !format.reopen && to !== "-" && !/\$(time|batch)/.test(to)) {
    const why = options.append ? "" : ", and appending is the default in a crawl that gives only what is new";
    at.report(
      `The format ${name} cannot be appended to${why}.`,
      "Put {{ $time }} in the path, or replace the file with append: false or -O.",
    );
  }
  const { literals, parts } = parseTemplate(to, at, { fields: new Set(), variables: ["time", "batch"] });
  const layout = { columns, delimiter, raw, encoding };
  return {
    name: nameOf(to, planning.crawl),
    isLive: to === "-",
    isPrinted: to === "-",
    replaces: !append && !to.includes("$time"),
    refusalOf: format.refusals?.(layout) ?? refusalsIn(layout, format),
    isTabular: format.isTabular === true,
    isFile: to !== "-",
    open(context) {
      const { crawl, startedAt } = context.run;
      const pathFor = async (number: number): Promise<string> => {
        const variables = { crawl, batch: number, time: timeInName(startedAt) };
        const values = await evaluateParts(parts, {}, variables);
        return literals.map((literal, index) => literal + toText(values[index])).join("");
      };
      const plan = { format, layout, append, batch, pathFor };
      return to === "-" ? openStreamSink(context.stdout, plan) : openFileSink(plan, context);
    },
  };
}

function isFolder(target: string): boolean {
  return /[/\\]$/.test(target) && [undefined, ...BUCKET_SCHEMES].includes(schemeOf(target));
}

function planFolder(
  options: ExportOptions,
  columns: Columns,
  planning: Planning,
  refuse: Refuse,
  at: Place,
): PlannedDestination {
  const { to, append = planning.isIncremental, fields } = options;
  refuse(["key", "table", "live", "batch", "encoding", "delimiter", "raw"], "has no meaning for markdown");
  if (to === "-" || schemeOf(to) !== undefined) at.report("markdown needs a local folder.");
  if (/\{\{(?! *\$crawl *\}\})/.test(to)) at.report("A folder's path may hold only {{ $crawl }}.");
  if (planning.names.fields && !columns.has("markdown"))
    at.report(
      "A folder gets a Markdown file for each item, so items need a field called markdown.",
      "Use auto: article, or a field with type: markdown.",
    );
  const plan = {
    name: nameOf(to, planning.crawl),
    folder: to.replaceAll(/\{\{.*?\}\}/g, planning.crawl),
    append,
    omitsText: fields === undefined,
  };
  return {
    name: plan.name,
    isLive: false,
    replaces: !append,
    isTabular: false,
    isFile: false,
    keepsMissed: true,
    open: (context) => openFolderSink(plan, context),
    publisher: (context) => folderPublisher(plan, context),
  };
}

/** `at` is where the target is written. */
export function planDestination(
  options: ExportOptions,
  columns: Columns,
  planning: Planning,
  at: Place,
): PlannedDestination | undefined {
  const refuse: Refuse = (keys, why) => {
    for (const key of keys) if (options[key] !== undefined) planning.place.at(key).reportKey(`${key} ${why}.`);
  };
  if (options.format === "markdown" || (options.format === undefined && isFolder(options.to))) {
    const destination = planFolder(options, columns, planning, refuse, at);
    planning.exportsTo(destination, at);
    return destination;
  }
  const [name, kind] = at.attempt(() => kindOf(options), undefined) ?? [];
  if (!kind || !name) return undefined;
  const isFile = "isText" in kind;
  const destination = isFile
    ? planFile(name, kind, options, columns, planning, refuse, at)
    : planDatabase(name, kind, options, columns, planning, refuse);
  planning.exportsTo(destination, isFile ? at : planning.place);
  return destination;
}
