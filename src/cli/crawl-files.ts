// Finds the crawl files that a list of files and folders stands for.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { UsageProblem } from "../base/problem.ts";
import { check, type Checked, type LoadSettings } from "../plan/load.ts";
import type { Plan } from "../plan/plan.ts";

/** A folder also holds other programs' YAML, which has none of these keys. */
const CRAWL_KEY = /^\W{0,4}(start|pages|pipeline|extends)["']? *:/m;

function crawlFilesIn(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !name.startsWith(".") && name !== "node_modules")
    .toSorted((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((entry) => {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) return crawlFilesIn(path);
      return /\.ya?ml$/i.test(path) && CRAWL_KEY.test(readFileSync(path, "latin1").replaceAll("\0", "")) ? [path] : [];
    });
}

export function findCrawlFiles(paths: string[]): string[] {
  const given = paths.length > 0 ? paths : ["."];
  const files = given.flatMap((path) =>
    statSync(path, { throwIfNoEntry: false })?.isDirectory() ? crawlFilesIn(path) : [path],
  );
  if (files.length === 0)
    throw new UsageProblem(
      `There is no crawl file in ${given.join(", ")}.`,
      "A crawl file ends in .yaml or .yml, and has start and pages.",
    );
  return [...new Set(files)];
}

/** Leaves out a file that is only a part for others to extend. */
export function checkCrawlFiles(paths: string[], settings: LoadSettings): (Checked & { file: string })[] {
  const checked = findCrawlFiles(paths).map((file) => ({ file, ...check(file, settings) }));
  const bases = new Set(checked.flatMap((one) => one.bases).map((base) => resolve(base)));
  return checked.filter(({ file, plan }) => !bases.has(resolve(file)) || (plan?.starts.length ?? 0) > 0);
}

export function isOneFile([path = ".", ...others]: string[]): boolean {
  return others.length === 0 && !statSync(path, { throwIfNoEntry: false })?.isDirectory();
}

/** For many crawls, `--state` names the folder that holds a state for each. */
export function stateWithin(folder: string | undefined, { name }: Plan): string | undefined {
  return folder === undefined ? undefined : join(folder, name);
}
