// Loads a user's module, and words its errors with their place in it.
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { messageOf, Problem } from "./problem.ts";

export interface UserModule {
  /** As messages show it. */
  path: string;
  url: string;
}

export function userModuleAt(path: string): UserModule {
  return { path, url: pathToFileURL(resolve(path)).href };
}

export function importUserModule({ url }: UserModule): Promise<Record<string, unknown>> {
  return import(url) as Promise<Record<string, unknown>>;
}

export function blame({ path, url }: UserModule, error: unknown): Problem {
  // A CommonJS module's frames name its path, not its URL.
  const frames = error instanceof Error ? (error.stack ?? "").replaceAll(url, resolve(path)) : "";
  const line = /^:\d+(:\d+)?/.exec(frames.split(resolve(path))[1] ?? "")?.[0];
  return new Problem(`${path}${line ?? ""}: ${messageOf(error).split("\n", 1)[0]}`);
}
