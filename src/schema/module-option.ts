// How a crawl file names a module of the user's own, for a stage or a page type.
import { existsSync } from "node:fs";
import { type UserModule, userModuleAt } from "../base/user-code.ts";
import * as o from "./options.ts";
import type { Place } from "./place.ts";

type Json = null | boolean | number | string | Json[] | { [name: string]: Json };

export interface ModuleOptions {
  module: string;
  options?: Record<string, Json>;
  adds?: string[];
}

export function moduleOption(
  words: Record<"use" | "module" | "adds" | "example", string>,
): ReturnType<typeof o.shaped<string | ModuleOptions>> {
  const table = o.keys(
    {
      module: o.filledText({ description: `A JavaScript module, relative to the crawl file. ${words.module}` }),
      options: o.shaped({ type: "object", description: "Handed to the module." }),
      adds: o.list(o.filledText(), { description: words.adds }),
    },
    { required: ["module"] },
  );
  return o.shaped({
    ...o.either([o.filledText(), table], {
      description: `${words.use} A bare path is short for \`{ module: … }\`.`,
      expected: "a module's path, or a table with `module`",
      examples: [words.example],
    }),
  });
}

export function moduleOptionsOf(written: string | ModuleOptions): ModuleOptions {
  return typeof written === "string" ? { module: written } : written;
}

export function checkFile(path: string, place: Place): boolean {
  const exists = existsSync(path);
  if (!exists) place.report(`There is no file ${path}.`, "The path is relative to the crawl file.");
  return exists;
}

export function findModule(
  written: string | ModuleOptions,
  place: Place,
  resolve: (path: string) => string,
): UserModule {
  const path = resolve(moduleOptionsOf(written).module);
  checkFile(path, typeof written === "string" ? place : place.at("module"));
  return userModuleAt(path);
}
