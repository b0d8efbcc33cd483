// A crawl file, or the same as an object, to a plan or to all of its mistakes.
import { parse } from "node:path";
import { digest } from "../base/hash.ts";
import { nearest } from "../base/nearest.ts";
import { isTable, type Item, mapTexts, type Value } from "../values/value.ts";
import { exportEntry, isExportEntry } from "../stages/export.ts";
import { compilePlan } from "./compile.ts";
import { conform } from "./conform.ts";
import { CrawlFileError, type Diagnostic, unplaced } from "./diagnostic.ts";
import type { Plan } from "./plan.ts";
import type { CrawlFile } from "./schema.ts";
import { findSecrets, isSecretUse, maskNamedValues, redactor } from "./secrets.ts";
import { CrawlFileStack } from "./crawl-file-stack.ts";
import { crawlOfUrl, isUrl } from "./url-crawl.ts";
import { expand, fillVariables, type Use, type Variables } from "./variables.ts";

export interface LoadSettings {
  /** Looked at before the environment. */
  variables?: Variables | undefined;
  /** Exports to add at the end of the pipeline. */
  outputs?: { to: string; append: boolean }[] | undefined;
  /** With no export, adds one to standard output. */
  printsByDefault?: boolean | undefined;
  /** Only for checking: a variable may be unset, and a file may be a part for others to extend. */
  lenient?: boolean | undefined;
}

export interface Checked {
  plan: Plan | undefined;
  diagnostics: Diagnostic[];
  /** What may be meant, and so stops no run. */
  warnings?: Diagnostic[];
  /** The files that it extends. */
  bases: string[];
}

/** Gives whether it added an export that the user did not ask for. */
function addOutputs(data: Item, stack: CrawlFileStack, { outputs = [], printsByDefault }: LoadSettings): boolean {
  const stages = (data.pipeline ??= []);
  if (!Array.isArray(stages)) return false;
  for (const { to, append } of outputs) {
    stack.label(["pipeline", stages.length], `${append ? "-o" : "-O"} ${to}`);
    stages.push(exportEntry(to, append));
  }
  if (!printsByDefault || stages.some(isExportEntry)) return false;
  stages.push(exportEntry("-", false));
  return true;
}

/** Where the items go, and with which password, changes nothing of what is found. */
function subjectOf(
  { start }: CrawlFile,
  uses: Use[],
  pipeline: Plan["pipeline"],
  redact: (text: string) => string,
): string {
  const matters = (use: Use): boolean =>
    !isSecretUse(use) && !(use.path[0] === "pipeline" && pipeline[Number(use.path[1])]?.traits.writes);
  return digest(
    JSON.stringify([
      mapTexts((start ?? null) as Value, redact),
      uses.filter(matters).map(({ name, value }) => [name, value]),
    ]),
  );
}

function checkStack(stack: CrawlFileStack, variables: Variables, settings: LoadSettings): Checked {
  const uses: Use[] = [];
  const data = fillVariables(stack.data, variables, uses);
  const file = stack.files[0]?.path;
  const bases = stack.files.slice(1).map(({ path }) => path);
  if (!isTable(data)) {
    stack.report({
      path: [],
      message: data === null ? "This file is empty." : "A crawl file is a table of keys.",
      fix: "It needs start and pages.",
    });
    return { plan: undefined, diagnostics: stack.diagnostics, bases };
  }
  for (const { path, name } of uses.filter(({ value }) => value === undefined)) {
    if (!settings.lenient)
      stack.report({
        path,
        message: `The variable ${name} is not set.`,
        fix: `Set it in the environment, pass --var ${name}=…, or give it a default: \${${name}:-…}.`,
      });
    stack.mute(path);
  }
  const isPart =
    settings.lenient &&
    data.start === undefined &&
    data.pages === undefined &&
    Object.keys(data).some((key) => key !== "name");
  for (const key of isPart ? [] : ["start", "pages"]) {
    const isMisspelt = Object.keys(data).some((other) => other === "start_urls" || nearest(other, [key]));
    if (data[key] === undefined && !isMisspelt) stack.report({ path: [], message: `A crawl file needs ${key}.` });
  }
  const isImplied = addOutputs(data, stack, settings);
  const secrets = findSecrets(data, uses);
  const cut = conform(data, stack);
  for (const path of cut) stack.muteAround(path);
  const crawl = data as CrawlFile;
  const compiled = compilePlan(crawl, crawl.name ?? (file === undefined ? "crawl" : parse(file).name), stack, cut);
  if (isImplied) Object.assign(compiled.pipeline.at(-1) ?? {}, { isImplied });
  const { redact, keepSecret } = redactor(secrets);
  const order = (one: Diagnostic): number => stack.files.findIndex(({ path }) => path === one.file);
  const diagnostics = stack.diagnostics
    .toSorted((a, b) => order(a) - order(b) || a.line - b.line || a.column - b.column)
    .map((one) => ({
      ...one,
      file: redact(one.file),
      message: redact(one.message),
      fix: one.fix && redact(one.fix),
      text: redact(one.text),
    }));
  return {
    plan:
      diagnostics.length === 0
        ? {
            ...compiled,
            subject: subjectOf(crawl, uses, compiled.pipeline, redact),
            file,
            redact,
            keepSecret,
            secrets,
            variables: uses,
          }
        : undefined,
    diagnostics,
    warnings: stack.warnings.map((one) => ({ ...one, text: redact(one.text) })),
    bases,
  };
}

/** Makes no request, writes nothing and runs none of the user's code. */
export function check(source: string | object, settings: LoadSettings = {}): Checked {
  const variables = { ...process.env, ...settings.variables };
  try {
    return checkStack(
      new CrawlFileStack(typeof source === "string" && isUrl(source) ? crawlOfUrl(source) : source, (text) =>
        expand(text, variables),
      ),
      variables,
      settings,
    );
  } catch (error) {
    if (error instanceof CrawlFileError) {
      const diagnostics = error.diagnostics.map((one) => ({ ...one, text: maskNamedValues(one.text) }));
      return { plan: undefined, diagnostics, bases: [] };
    }
    if (!(error instanceof RangeError)) throw error;
    return {
      plan: undefined,
      diagnostics: [unplaced(typeof source === "string" ? source : "the crawl", "Something in it nests too deep.")],
      bases: [],
    };
  }
}

export function loadPlan(source: string | object, settings: LoadSettings = {}): Plan {
  const { plan, diagnostics } = check(source, settings);
  if (!plan) throw new CrawlFileError(diagnostics);
  return plan;
}
