// 200,000 items into each destination: npm run bench:destinations -- [files] [servers]
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { BENCH, check, emptyFolder, measure, measureCrawl, printHead, printRow, runChosen } from "./support/measure.ts";
import { PEERS } from "./support/peers.ts";
import { startMongo, startRedis, startS3 } from "./support/servers.ts";
import { generate, SITE, startNginx } from "./support/sites.ts";

const job = parse(readFileSync(join(BENCH, "jobs", "api.yaml"), "utf8"));
const IN_SCRAPY_TOO = ["json", "jsonl", "csv", "xml", "pickle", "marshal"];

/** The second run is five times as long, to show that memory is flat. */
async function time(name, target, env) {
  const crawlOf = (copies) => ({
    ...job,
    name: `api${copies}`,
    start: `${SITE}/same/{1..${copies}}/api/{0..1999}.json`,
    pipeline: [{ export: target }],
  });
  const [short, long] = [await measureCrawl(crawlOf(1), { env }), await measureCrawl(crawlOf(5), { env })];
  const scrapy = IN_SCRAPY_TOO.includes(name)
    ? await measure([...PEERS.Scrapy(), "api", SITE, target], emptyFolder("Scrapy"))
    : undefined;
  printRow(name, short.wall, scrapy ? scrapy.wall / short.wall : "", short.memory, long.memory);
  check(short.stats.items.kept === 200_000 && long.stats.items.kept === 1_000_000, `${name}: items are missing`);
  check(!scrapy || scrapy.wall >= 2 * short.wall, `${name}: not twice as fast as Scrapy`);
  check(long.memory < 1.3 * short.memory, `${name}: memory grows with the items`);
}

await generate("api");
await startNginx();
printHead("Destination", "Wall (s)", "Scrapy takes, times", "Peak (MB)", "At 1,000,000 items (MB)");
await runChosen({
  async files() {
    for (const ending of [...IN_SCRAPY_TOO, "jsonl.gz", "xlsx", "parquet", "sqlite"])
      await time(ending, `out.${ending}`);
  },
  async servers() {
    await time("Redis", await startRedis());
    const mongo = await startMongo();
    await time("MongoDB", `${mongo}/plain`);
    await time("MongoDB with `key`", { to: `${mongo}/keyed`, key: "id" });
    const env = await startS3();
    // SeaweedFS takes many seconds over its first upload in parts.
    await measureCrawl(
      { ...job, start: `${SITE}/api/{0..1999}.json`, pipeline: [{ export: "s3://data/first.jsonl" }] },
      { env },
    );
    await time("S3 (jsonl)", "s3://data/out.jsonl", env);
  },
});
