// What a crawl costs night after night: npm run bench:nightly -- [reuse] [changes] [postgresql] [folder]
import { readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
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
  WORK,
} from "./support/measure.ts";
import { productPage } from "./support/pages.ts";
import { PEERS } from "./support/peers.ts";
import { startPostgres } from "./support/servers.ts";
import { generate, put, SITE, startNginx } from "./support/sites.ts";

const jobOf = (name) => parse(readFileSync(join(BENCH, "jobs", `${name}.yaml`), "utf8").replace("${SITE}", SITE));
const linesOf = ({ cwd }) => readFileSync(join(cwd, "out.jsonl"), "utf8").split("\n").toSorted().join();
const out = { export: "out.jsonl" };

/** A million items, each with a key of its own. */
function million(pipeline, fifths = 5) {
  const job = jobOf("api");
  // As the columns of Scrapy's table are.
  const types = { id: "integer", price: "number" };
  for (const [name, select] of Object.entries(job.pages.api.fields))
    job.pages.api.fields[name] = { select, type: types[name] ?? "text" };
  return {
    ...job,
    start: range(fifths).map((copy) => ({ url: `${SITE}/same/${copy}/api/{0..1999}.json`, carry: { copy } })),
    pipeline,
  };
}

function compare(name, base, run, target) {
  printRow(name, base.wall, run.wall, base.wall / run.wall, run.memory);
  check(base.wall / run.wall >= target, `${name}: the target is ${target}`);
}

function middleOf(rounds) {
  const ratioOf = ({ first, again }) => first.wall / again.wall;
  return rounds.find((round) => ratioOf(round) === median(rounds.map(ratioOf)));
}

/** Every hundredth product changes. */
function editCatalog(night) {
  const entries = range(10_000).map((id) => {
    const time = new Date(Date.UTC(2020, 0, id % 100 === 0 ? night : 1));
    if (id % 100 === 0) put(`catalog/p/${id}.html`, productPage(id).replace("</h1>", night > 1 ? ", new</h1>" : "$&"));
    for (const ending of ["html", "html.gz"]) utimesSync(join(WORK, "site", `catalog/p/${id}.${ending}`), time, time);
    return `<url><loc>${SITE}/catalog/p/${id}.html</loc><lastmod>${time.toISOString()}</lastmod></url>`;
  });
  put("catalog/sitemap.xml", `<urlset>${entries.join("")}</urlset>`);
}

await Promise.all([generate("api"), generate("catalog")]);
await startNginx();
printHead("Job", "Against (s)", "Wall (s)", "Times as fast", "Peak (MB)");
await runChosen({
  async reuse() {
    const job = { ...jobOf("catalog"), pipeline: [out] };
    for (const page of Object.values(job.pages)) page.reuse = true;
    const bySitemap = {
      ...job,
      start: { sitemap: `${SITE}/catalog/sitemap.xml` },
      pages: { product: job.pages.product },
    };
    for (const [name, crawl, target] of [
      ["`ETag`", job, 2.5],
      ["`lastmod`", bySitemap, 5],
    ]) {
      const rounds = [];
      for (const _ of range(5)) {
        editCatalog(1);
        const first = await measureCrawl(crawl);
        editCatalog(2);
        rounds.push({ first, again: await measureCrawl(crawl, { cwd: first.cwd }) });
      }
      const { first, again } = middleOf(rounds);
      compare(`\`reuse\` by ${name}, against the first run`, first, again, target);
      check(
        linesOf(again) === linesOf(await measureCrawl(crawl)) &&
          again.stats.pages.read - again.stats.requests.reused <= 101,
        `${name}: not the items of a fresh run`,
      );
    }
    editCatalog(1);
  },
  async changes() {
    const crawl = million([{ changes: { key: ["copy", "id"] } }, out]);
    const nights = { first: [], second: [], third: [] };
    for (const _ of range(3)) {
      const [plain, cwd] = [await measureCrawl(million([out])), emptyFolder("changes")];
      for (const rounds of Object.values(nights))
        rounds.push({ first: plain, again: await measureCrawl(crawl, { cwd }) });
    }
    for (const [night, rounds] of Object.entries(nights)) {
      const { first: plain, again: run } = middleOf(rounds);
      compare(`\`changes\`, ${night} night, against no such stage`, plain, run, 0.5);
      check(
        run.stats.items.kept === (night === "first" ? 1e6 : 0) && run.memory < 300,
        `${night}: wrong items, or too much memory`,
      );
    }
  },
  async postgresql() {
    const url = startPostgres();
    for (const [table, key] of [["plain"], ["keyed", ["copy", "id"]]]) {
      const scrapy = await measure(
        [...PEERS.Scrapy(), "postgres", SITE, `${url} scrapy_${table}`],
        emptyFolder("Scrapy"),
      );
      const run = await measureCrawl(million([{ export: { to: url, table, key } }]));
      compare(`PostgreSQL, ${table}, against Scrapy`, scrapy, run, 5);
      const fifth = await measureCrawl(million([{ export: { to: url, table: `${table}_fifth`, key } }], 1));
      check(
        run.memory < 1.3 * fifth.memory,
        `${table}: ${run.memory} MB, and ${fifth.memory} for a fifth of the items`,
      );
    }
  },
  async folder() {
    const cwd = emptyFolder("folder");
    const alone = { wall: 0 };
    for (const id of range(100)) {
      const crawl = {
        ...jobOf("one"),
        start: `${SITE}/catalog/p/{${id * 10}..${id * 10 + 9}}.html`,
        pipeline: [{ export: `${id}.jsonl` }],
      };
      writeFileSync(join(cwd, `${id}.yaml`), JSON.stringify(crawl, null, 1));
      alone.wall += (await measureCrawl(crawl)).wall;
    }
    const run = await measure([process.execPath, CLI, ".", "--quiet"], cwd);
    compare("100 crawls of 10 pages as a folder, against 100 commands", alone, run, 5);
    check(run.memory < 400, "the folder takes too much memory");
  },
});
