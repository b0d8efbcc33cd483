// Every feature at two sizes, through the command and the library: npm run bench:features -- [NAME…]
// A feature whose time grows faster than its input is a fault.
import { execFileSync } from "node:child_process";
import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { FEATURES } from "./support/features.ts";
import {
  BENCH,
  check,
  CLI,
  emptyFolder,
  measure,
  measureCrawl,
  median,
  printHead,
  printRow,
  range,
  runChosen,
} from "./support/measure.ts";
import { generate, startNginx } from "./support/sites.ts";

async function timeAt(feature, size, throughLibrary) {
  const {
    before = [],
    command,
    args,
    files = {},
    ...crawl
  } = { pipeline: [{ export: "out.jsonl" }], ...feature(size) };
  const cwd = emptyFolder("crawl");
  for (const [name, text] of Object.entries({ ...files, "job.yaml": JSON.stringify(crawl) }))
    writeFileSync(join(cwd, name), text);
  for (const earlier of before) await measureCrawl(crawl, { cwd, args: earlier });
  if (!throughLibrary) return measureCrawl(crawl, { cwd, command, args });
  return command || args ? undefined : measure([process.execPath, join(BENCH, "support", "library.mjs")], cwd);
}

async function time(name, [count, unit, feature]) {
  const [small, large] = [await timeAt(feature, count / 10), await timeAt(feature, count)];
  const library = await timeAt(feature, count, true);
  printRow(name, `${count.toLocaleString("en")} ${unit}`, small.wall, large.wall, library?.wall ?? "", large.memory);
  check(large.wall < 10 * small.wall, `${name}: time grows faster than the input`);
  const empty = large.stats.fields.filter(({ filled }) => filled === 0).map(({ field }) => field);
  // Of what `auto` looks for, a page need have only these.
  const needed = { article: ["title", "text", "markdown"], product: ["name", "price"] }[name] ?? empty;
  check(!needed.some((field) => empty.includes(field)), `${name}: nothing filled ${empty.join(", ")}`);
}

function timeValidate() {
  const cwd = emptyFolder("validate");
  const source = join(BENCH, "..", "crawls", "esf.yaml");
  const seconds = (path) =>
    median(
      range(9).map(() => {
        const began = performance.now();
        execFileSync(process.execPath, [CLI, "validate", path], { stdio: "ignore" });
        return (performance.now() - began) / 1000;
      }),
    );
  for (const index of range(500)) copyFileSync(source, join(cwd, `${index}.yaml`));
  const [one, all] = [seconds(source), seconds(cwd)];
  printRow("validate", "1 file; 500 files", one, all, "", "");
  check(one < 0.25 && all < 2, "validate is slow");
}

for (const site of ["catalog", "api", "docs"]) await generate(site);
await startNginx();
printHead("Feature", "Input", "A tenth of it (s)", "Command (s)", "Library (s)", "Peak (MB)");
await runChosen({
  ...Object.fromEntries(Object.entries(FEATURES).map(([name, feature]) => [name, () => time(name, feature)])),
  validate: timeValidate,
});
