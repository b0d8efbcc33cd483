import type * as Http from "node:http";
import { createRequire } from "node:module";
import { codeOf, MachineProblem } from "./problem.ts";

/** A package that is loaded at its first use, so that a crawl pays only for what it needs. */
// oxlint-disable-next-line typescript/no-unnecessary-type-parameters -- the caller names the package's type
export function lazy<T>(name: string): () => T {
  let loaded: T | undefined;
  return () => (loaded ??= createRequire(import.meta.url)(name) as T);
}

/** To import it would also load Node's own copy of undici, which takes a tenth of a short run. */
export const nodeHttp = lazy<typeof Http>("node:http");

/** Makes a value at its first use, and only once. */
export function once<T>(make: () => T): () => T {
  let made: { value: T } | undefined;
  return () => (made ??= { value: make() }).value;
}

/** Loads a package that users install only if they need it. */
export async function importOptional<T>(name: string, feature: string, load: () => Promise<T>): Promise<T> {
  try {
    return await load();
  } catch (error) {
    if (codeOf(error) !== "ERR_MODULE_NOT_FOUND") throw error;
    throw new MachineProblem(
      `${feature} needs the package ${name}, which is not installed.`,
      `Install it beside runcrawl: npm install ${name} (with -g, if runcrawl is global).`,
    );
  }
}
