// Time and memory as a crawl grows: npm run bench:scale -- [pages] [hosts] [resume] [heavy]
// PAGES sets the size of the larger crawl of "pages".
import { once } from "node:events";
import { statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import {
  check,
  CLI,
  emptyFolder,
  measureCrawl,
  printHead,
  printRow,
  range,
  runChosen,
  WORK,
} from "./support/measure.ts";
import { productPage } from "./support/pages.ts";
import { background, generate, hostAt, photo, PORT, put, SITE, startNginx, startSlow } from "./support/sites.ts";

const [HOSTS, SLOW_PORT] = [1000, 18_081];
/** One page under many numbers would be taken for an error page. */
const inLetters = (number) => String(number).replaceAll(/\d/g, (digit) => "abcdefghij"[digit]);
const title = { fields: { title: "h1" } };

/** Each start URL links to 100 pages. */
const tiny = (start, http) => ({
  start,
  http,
  pages: { list: { follow: [{ select: "a", to: "page" }] }, page: title },
  pipeline: [{ dedupe: { key: "title" } }, { export: "out.jsonl" }],
});

async function row(name, crawl, items, options) {
  const run = await measureCrawl(crawl, options);
  printRow(name, run.wall, run.stats.pages.read / run.wall, run.memory);
  check(run.stats.items.kept === items, `${name}: ${run.stats.items.kept} items, not ${items}`);
  return { ...run, rate: run.stats.pages.read / run.wall };
}

function checkFlat(small, large) {
  check(large.memory < Math.min(400, 1.3 * small.memory), "memory grows with the crawl");
  check(large.rate >= 0.8 * small.rate, "the crawl slows as it grows");
}

await startNginx(HOSTS);
printHead("Job", "Wall (s)", "Pages a second", "Peak (MB)");
await runChosen({
  async pages() {
    const most = Number(process.env.PAGES ?? 1_000_000);
    const crawlOf = (lists) => tiny(`${SITE}/tiny/list/{1..${lists}}`, { perHost: 32 });
    checkFlat(
      await row("100,000 pages", crawlOf(1000), 100_000),
      await row(`${most.toLocaleString("en")} pages`, crawlOf(most / 100), most),
    );
  },
  async hosts() {
    await startSlow(["127.0.0.1"], SLOW_PORT, 5000);
    const crawlOf = (lists) =>
      tiny([
        // Its 8 at a time take 5 s, so it is busy for most of the run.
        { url: `http://127.0.0.1:${SLOW_PORT}/{1..${16 * lists}}`, to: "page" },
        ...range(HOSTS).map((host) => `http://${hostAt(host)}:${PORT}/tiny/list/{1..${lists}}`),
      ]);
    checkFlat(
      await row("100,000 pages on 1,000 hosts, one slow", crawlOf(1), 100_016),
      await row("1,000,000 pages on 1,000 hosts, one slow", crawlOf(10), 1_000_160),
    );
  },
  async resume() {
    await generate("api");
    const crawl = {
      start: `${SITE}/same/{1..3}/api/{0..1699}.json`,
      pages: {
        api: { each: "$.data.items[*]", fields: { id: "$.id", name: "$.name", text: "$.text", url: "{{ $url }}" } },
      },
      pipeline: [{ dedupe: { key: ["id", "url"] } }, { export: "out.jsonl" }],
    };
    const whole = statSync(join((await measureCrawl(crawl)).cwd, "out.jsonl")).size;
    const cwd = emptyFolder("crawl");
    writeFileSync(join(cwd, "job.yaml"), JSON.stringify(crawl));
    const first = background(process.execPath, [CLI, "job.yaml"], { cwd });
    while ((statSync(join(cwd, "out.partial.jsonl"), { throwIfNoEntry: false })?.size ?? 0) < whole * (500 / 510))
      await sleep(2);
    first.ref();
    first.kill("SIGKILL");
    await once(first, "exit");
    const { wall, stats } = await row("Resuming after a kill, with 500,000 items logged", crawl, 510_000, { cwd });
    check(stats.wasResumed && wall < 10, "it did not resume within 10 s");
  },
  async heavy() {
    put(
      "heavy/page.html",
      productPage(1) +
        range(33)
          .map(productPage)
          .join("")
          .replaceAll(/<\/?(html|body|head|!DOCTYPE)\b[^>]*>/g, ""),
    );
    const env = { NODE_OPTIONS: "--max-old-space-size=200" };
    await row(
      "500 pages of 1 MB, in a heap of 200 MB",
      { start: range(500).map((copy) => `${SITE}/same/${inLetters(copy)}/heavy/page.html`), pages: { page: title } },
      500,
      { env },
    );

    const withMedia = (count, stage, urls) => ({
      start: `${SITE}/tiny/{1..${count}}`,
      pages: {
        page: {
          fields: { title: "h1", urls: { value: `{{ [${urls.map((url) => `"${url}?" & title`).join(", ")}] }}` } },
        },
      },
      pipeline: [
        Object.fromEntries(
          Object.entries(stage).map(([name, options]) => [name, { store: "media", field: "urls", ...options }]),
        ),
      ],
    });
    put("heavy/small.jpg", await photo(1, 160, 120));
    put("gone.txt", "x".repeat(100_000));
    await row(
      "20,000 images, half of them a 404 of 100 kB",
      withMedia(10_000, { images: {} }, ["/heavy/small.jpg", "/gone/x.jpg"]),
      10_000,
    );

    put("heavy/large.jpg", await photo(2, 3000, 2000));
    const photos = (count) => withMedia(count, { images: { thumbs: { small: [270, 270] } } }, ["/heavy/large.jpg"]);
    const few = await row("200 photos of 3000×2000", photos(200), 200);
    checkFlat(few, await row("1,000 photos of 3000×2000", photos(1000), 1000));

    put("heavy/large.bin", "");
    truncateSync(join(WORK, "site", "heavy", "large.bin"), 1024 ** 3);
    const { memory, stats } = await row("One file of 1 GB", withMedia(1, { files: {} }, ["/heavy/large.bin"]), 1);
    check(stats.stages[0].media.downloaded === 1 && memory < 200, "the file did not come in under 200 MB");
  },
});
