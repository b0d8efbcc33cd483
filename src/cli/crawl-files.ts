// Finds the crawl files that a list of files and folders stands for.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { UsageProblem } from "../base/problem.ts";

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
