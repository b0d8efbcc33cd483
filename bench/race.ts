// The race: npm run bench -- [JOB…] [--runs 3] [--data FOLDER] [--alone] [--peer NAME] [--chart FILE]
// FOLDER holds real pages, as *.html.gz at any depth, for the jobs "real" and "markdown". --alone leaves out the peers, and --peer all but one.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { chart } from "./support/chart.ts";
import { BENCH, check, CLI, emptyFolder, measure, median, printHead, printRow, range } from "./support/measure.ts";
import { PEERS } from "./support/peers.ts";
import { generate, hostAt, SITE, startNginx, startSlow } from "./support/sites.ts";

const ALL = Object.keys(PEERS);
const JOBS = {
  catalog: { site: "catalog", peers: ALL, items: 10_000 },
  docs: { site: "docs", peers: ALL, items: 500, agreement: 0.99 },
  // The peers' parsers repair broken pages in ways of their own, and Go's hides what is in noscript.
  // A few pages are copies of each other, which runcrawl takes for error pages.
  real: { site: "real", peers: ALL.filter((peer) => peer !== "spider-rs"), items: 1700, agreement: 0.9 },
  // The two find a page's content by different rules, so only the pages are compared.
  markdown: { site: "real", peers: ["Crawlee"], items: 1700, agreement: 0.1 },
  code: { site: "catalog", peers: ["Crawlee"], items: 10_000 },
  gallery: { site: "gallery", peers: ["Scrapy", "Crawlee"], items: 100, files: 3000 },
  slow: { peers: ["Scrapy", "Crawlee"], items: 20_000 },
  xpath: { site: "catalog", peers: ["Scrapy"], items: 10_000 },
  api: { site: "api", peers: ["Scrapy"], items: 200_000 },
  one: { site: "catalog", peers: ["Scrapy", "Crawlee"], items: 1 },
};

const options = {
  runs: { type: "string", default: "3" },
  data: { type: "string" },
  peer: { type: "string" },
  alone: { type: "boolean" },
  chart: { type: "string" },
};
const { values: flags, positionals } = parseArgs({ options, allowPositionals: true });

/** Every field of every item, with white space left out, since the tools collapse it differently. Scrapy encodes images anew, so checksums are left out too. */
function cellsIn(folder) {
  const items = readFileSync(join(folder, "out.jsonl"), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const plain = (value) =>
    JSON.stringify(value, (_, part) =>
      typeof part === "string" ? part.replaceAll(/\s/g, "") : part?.checksum ? part.path : part,
    );
  return {
    count: items.length,
    cells: new Set(
      items.flatMap((item) =>
        Object.entries(item).map(([name, value]) => `${item.url ?? item.id ?? item.title} ${name} ${plain(value)}`),
      ),
    ),
  };
}

async function race(name, { site, peers, items, files, agreement = 1 }) {
  if (site) await generate(site, flags.data);
  const commands = {
    runcrawl: [
      process.execPath,
      CLI,
      join(BENCH, "jobs", `${name}.yaml`),
      "--quiet",
      "--var",
      `SITE=${SITE}`,
      "-O",
      "out.jsonl",
    ],
  };
  for (const peer of peers.filter((one) => !flags.alone && one === (flags.peer ?? one)))
    commands[peer] = [...PEERS[peer](), name, SITE, "out.jsonl"];
  const results = Object.keys(commands).map((tool) => ({ job: name, tool, runs: [] }));
  for (const _ of range(Number(flags.runs))) {
    for (const result of results) {
      result.folder = emptyFolder(result.tool);
      result.runs.push(await measure(commands[result.tool], result.folder));
    }
  }
  const ours = cellsIn(results[0].folder);
  for (const result of results) {
    const { count, cells } = cellsIn(result.folder);
    const same = [...cells].filter((cell) => ours.cells.has(cell)).length / Math.max(cells.size, ours.cells.size);
    // spider-rs gives no fields, and counts the lists among its pages.
    const isLinksOnly = result.tool === "spider-rs";
    check(
      isLinksOnly
        ? count >= items
        : count >= items && Math.abs(count - ours.count) <= (agreement < 0.99 ? count / 100 : 0) && same >= agreement,
      `${name}: ${result.tool} gave ${count} items, and ${same} of the fields agree`,
    );
    if (files)
      check(
        readdirSync(join(result.folder, "images"), { recursive: true }).filter((path) => path.endsWith(".jpg"))
          .length === files,
        `${result.tool} stored other files`,
      );
    for (const figure of ["wall", "cpu", "memory"]) result[figure] = median(result.runs.map((run) => run[figure]));
    result.ratio = result.wall / results[0].wall;
    printRow(
      name,
      result.tool,
      result.wall,
      result.ratio,
      result.cpu,
      result.memory,
      isLinksOnly ? "links only" : `${Number((100 * same).toFixed(1))}%`,
    );
  }
  return results;
}

await startNginx();
await startSlow(range(50).map(hostAt), 18_081, 100);
printHead("Job", "Tool", "Wall (s)", "Times runcrawl's", "CPU (s)", "Peak (MB)", "Fields that agree");
const results = [];
for (const name of positionals.length > 0
  ? positionals
  : Object.keys(JOBS).filter((job) => JOBS[job].site !== "real" || flags.data))
  results.push(...(await race(name, JOBS[name])));
if (flags.chart)
  writeFileSync(flags.chart, chart(results.filter(({ job }) => ["catalog", "docs", "real", "gallery"].includes(job))));
process.exit();
