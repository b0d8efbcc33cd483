// The differential check: npm run check:trees -- [DATA_FOLDER] [GENERATED_CASES]
// SEED chooses other generated cases. DATA_FOLDER holds real pages, as *.html.gz at any depth, and html5lib/*.dat.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import * as fc from "fast-check";
import { compareTrees, markup } from "../support/trees.ts";

const [folder, generated = "100000"] = process.argv.slice(2);

function filesIn(name, ending) {
  const files = readdirSync(join(folder, name), { recursive: true }).filter((file) => file.endsWith(ending));
  return files.map((file) => readFileSync(join(folder, name, file)));
}

function check(title, cases) {
  const reasons = new Map();
  let wrong = 0;
  for (const html of cases) {
    const result = compareTrees(html);
    if (result.fellBack) reasons.set(result.fellBack, (reasons.get(result.fellBack) ?? 0) + 1);
    if (result.wrong && ++wrong <= 8)
      console.log(
        JSON.stringify(html.slice(0, 400)),
        "\n  ours  ",
        result.wrong.actual.slice(0, 600),
        "\n  parse5",
        result.wrong.expected.slice(0, 600),
      );
  }
  const fellBack = [...reasons.values()].reduce((sum, count) => sum + count, 0);
  const commonest = [...reasons].toSorted((a, b) => b[1] - a[1]).slice(0, 3);
  console.log(
    `${title}: ${cases.length} cases, ${wrong} wrong, ${((100 * fellBack) / cases.length).toFixed(1)}% fell back (${commonest.map(([reason, count]) => `${count} ${reason}`).join(", ")})`,
  );
  if (wrong > 0 || cases.length === 0) process.exitCode = 1;
}

if (folder) {
  const pages = filesIn(".", ".html.gz").map((bytes) => gunzipSync(bytes).toString());
  check("real pages", pages);
  check(
    "real pages, CRLF",
    pages.filter((_, index) => index % 10 === 0).map((html) => html.replaceAll(/\r?\n/g, "\r\n")),
  );
  const suites = filesIn("html5lib", ".dat").map(String);
  check(
    "html5lib",
    suites.flatMap((suite) => Array.from(suite.matchAll(/^#data\n(.*?)\n?^#errors/gms), (match) => match[1])),
  );
}
check("generated", await fc.sample(markup, { seed: Number(process.env.SEED ?? 1), numRuns: Number(generated) }));
