// The browser's job, in the same Chromium that runcrawl uses. Usage: node browser-jobs.mjs loop|crawlee SITE waitFor|rest
import { writeFileSync } from "node:fs";
import { chromium } from "playwright";

const [tool, site, wait] = process.argv.slice(2);
const urls = Array.from({ length: 200 }, (_, id) => `${site}/app/${id}.html`);
const launchOptions = { executablePath: "/usr/bin/chromium-headless-shell" };
const items = [];

async function read(page) {
  await (wait === "waitFor" ? page.waitForSelector("h1") : page.waitForLoadState("networkidle"));
  const texts = await page.evaluate(() =>
    ["h1", "p.price", "p.stock"].map((one) => document.querySelector(one).textContent),
  );
  items.push(JSON.stringify({ title: texts[0], price: texts[1], stock: texts[2] }));
}

if (tool === "loop") {
  const browser = await chromium.launch(launchOptions);
  const context = await browser.newContext();
  const tab = async () => {
    const page = await context.newPage();
    for (let url; (url = urls.shift()); await read(page)) await page.goto(url);
  };
  await Promise.all([tab(), tab(), tab(), tab()]);
  await browser.close();
} else {
  const { Configuration, log, PlaywrightCrawler } = await import("@crawlee/playwright");
  log.setLevel(log.LEVELS.OFF);
  const options = {
    launchContext: { launchOptions },
    minConcurrency: 4,
    maxConcurrency: 4,
    requestHandler: ({ page }) => read(page),
  };
  await new PlaywrightCrawler(options, new Configuration({ persistStorage: false })).run(urls);
}
writeFileSync("out.jsonl", items.join("\n"));
