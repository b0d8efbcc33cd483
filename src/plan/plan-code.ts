// Finds the modules that `functions` and page types name. Their text is read, and never run.
import { readFileSync } from "node:fs";
import { digest } from "../base/hash.ts";
import type { UserModule } from "../base/user-code.ts";
import { followsOf, type SiteSpec } from "../extract/page-graph.ts";
import { expressionsIn } from "../extract/time-fields.ts";
import { findModule } from "../schema/module-option.ts";
import type { Place } from "../schema/place.ts";
import { Functions } from "../values/functions.ts";
import { isReserved } from "../values/names.ts";
import { isHelper } from "../values/value.ts";
import type { CrawlFile } from "./schema.ts";

export interface PlannedCode extends Pick<
  SiteSpec,
  "code" | "functionNames" | "typesWithCode" | "reads" | "localHelpers"
> {
  functions: Functions | undefined;
  /** Every word of the crawl file's expressions and of its modules, in lower case. */
  words: Set<string>;
}

function localHelpersOf(data: CrawlFile): string[] {
  const whole = JSON.stringify(data);
  // Code may read any field.
  if (/"(use|functions)":/.test(whole)) return [];
  const count = (text: string, name: string): number => text.split(name).length - 1;
  const links = Object.values(data.pages ?? {}).flatMap(followsOf);
  const names = new Set(links.flatMap(({ carry = {} }) => Object.keys(carry).filter(isHelper)));
  const inOwnLinks = (name: string): string => JSON.stringify(links.filter(({ carry = {} }) => name in carry));
  return [...names].filter((name) => count(whole, name) === count(inOwnLinks(name), name));
}

function textOf({ path }: UserModule): string {
  try {
    return readFileSync(path, "utf8");
  } catch {
    // That it is missing has been reported, and loading it will tell of anything else.
    return "export *";
  }
}

function variablesIn(definition: unknown): string[] {
  return expressionsIn(definition).flatMap((source) => source.match(/(?<=\$)\w+/g) ?? []);
}

export function planCode(data: CrawlFile, root: Place, resolve: (place: Place, path: string) => string): PlannedCode {
  const find = (written: Parameters<typeof findModule>[0], at: Place): UserModule =>
    findModule(written, at, (path) => resolve(at, path));
  const pages = Object.entries(data.pages ?? {});
  const module = data.functions === undefined ? undefined : find(data.functions, root.at("functions"));
  const modules = Object.fromEntries(
    pages.flatMap(([type, { use }]) => (use === undefined ? [] : [[type, find(use, root.at("pages", type, "use"))]])),
  );
  const text = module ? textOf(module) : "";
  const mayExport = (name: string): boolean => /export\s*\*/.test(text) || new RegExp(`\\b${name}\\b`).test(text);
  const variables = new Set(variablesIn(data));
  const functionNames = [...variables].filter((name) => module && !isReserved(name) && mayExport(name));
  const expressions = expressionsIn(data).join("\n");
  const code = [text, ...Object.values(modules).map(textOf)].join("\n");
  const headers = pages.flatMap(([, { paginate }]) => (typeof paginate === "object" && paginate.header) || []);
  return {
    functions:
      module && new Functions(module, (name) => functionNames.includes(name), [...variables].filter(isReserved)),
    functionNames,
    localHelpers: localHelpersOf(data),
    typesWithCode: pages.flatMap(([type, page]) =>
      page.use !== undefined || variablesIn(page).some((name) => functionNames.includes(name)) ? type : [],
    ),
    code: { functions: module, pages: modules, digest: digest(code) },
    reads: {
      headers: variables.has("headers") || headers.length > 0 || /\bheaders\b/.test(code),
      cookies: variables.has("cookies")
        ? Array.from(expressions.matchAll(/\$cookies(?:\.`?|,\s*["'])([\w.-]+)/g), ([, name = ""]) => name)
        : undefined,
    },
    words: new Set(
      [expressions, code, ...headers]
        .join(" ")
        .toLowerCase()
        .match(/[\w-]+/g),
    ),
  };
}
