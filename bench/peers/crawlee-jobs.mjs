// The benchmark's jobs in Crawlee: jobs.mjs JOB SITE OUTPUT. Its storage stays in memory, and its concurrency is fixed.
import { hash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { CheerioCrawler, Configuration, HttpCrawler, log, LogLevel } from "@crawlee/cheerio";

const [job, site, output] = process.argv.slice(2);
const range = (count) => Array.from({ length: count }, (_, index) => index);
const items = [];
const texts = ($, selector) =>
  $(selector)
    .toArray()
    .map((node) => $(node).text().replaceAll(/\s+/g, " ").trim())
    .filter(Boolean);
const values = ($, selector, name) =>
  $(selector)
    .toArray()
    .map((node) => node.attribs[name]?.trim())
    .filter(Boolean);
const seen = new Set([`${site}/docs/index.html`]);
const sharp = job === "gallery" ? (await import("sharp")).default : undefined;

const listThen = (read) => (context) =>
  context.request.label ? items.push(read(context)) : context.enqueueLinks({ selector: "a.entry", label: "page" });
const title = ({ $ }) => items.push({ title: $("h1").text() });

async function saveImage(url) {
  const bytes = Buffer.from(await (await fetch(url)).arrayBuffer());
  const name = `${hash("sha1", url)}.jpg`;
  const thumb = (size, folder) =>
    sharp(bytes).resize(size, size, { fit: "inside" }).toFile(`images/thumbs/${folder}/${name}`);
  await Promise.all([writeFile(`images/full/${name}`, bytes), thumb(50, "small"), thumb(270, "big")]);
  return { url, path: `full/${name}`, checksum: hash("md5", bytes) };
}

/** With no cheerio tree beside the one that Readability needs. */
async function markdownReader() {
  const [{ Readability }, { parseHTML }, { default: Turndown }] = await Promise.all(
    ["@mozilla/readability", "linkedom", "turndown"].map((name) => import(name)),
  );
  const turndown = new Turndown();
  return ({ body, request: { url, label }, addRequests }) => {
    const { document } = parseHTML(String(body));
    const hrefs = label ? [] : Array.from(document.querySelectorAll("a.entry"), (link) => link.getAttribute("href"));
    if (!label) return addRequests(hrefs.map((href) => ({ url: new URL(href, url).href, label: "page" })));
    const article = new Readability(document, { serializer: (element) => element }).parse();
    items.push({
      url,
      title: article?.title,
      author: article?.byline,
      markdown: article && turndown.turndown(article.content),
    });
  };
}

const JOBS = {
  catalog: {
    start: range(100).map((page) => `${site}/catalog/list/${page}.html`),
    handle: listThen(({ $, request }) => ({
      title: $("h1").text(),
      price: Number($("p.price").text().slice(1)),
      stock: $("p.stock").text(),
      description: $(".description p").text(),
      sku: $("td.sku").text(),
      image: new URL($("img.photo").attr("src"), request.url).href,
      tags: texts($, ".tags li"),
    })),
  },
  docs: {
    start: [...seen],
    async handle({ $, request: { url }, response, addRequests }) {
      if (response.statusCode === 404) return;
      items.push({ url, title: texts($, "title")[0], headings: texts($, "h1, h2") });
      const hrefs = new Set(values($, "a", "href").map((href) => href.split("#")[0]));
      const urls = Array.from(hrefs, (href) => URL.parse(href, url)?.href ?? "");
      await addRequests(
        urls.filter(
          (next) => next.startsWith(`${site}/docs/`) && next.endsWith(".html") && !seen.has(next) && seen.add(next),
        ),
      );
    },
  },
  real: {
    start: [`${site}/real/index.html`],
    handle: listThen(({ $, request: { url } }) => ({
      url,
      title: texts($, "title")[0] ?? null,
      heading: texts($, "h1")[0] ?? null,
      description: values($, "meta[name=description]", "content")[0] ?? null,
      canonical: values($, "link[rel=canonical]", "href")[0] ?? null,
      sections: texts($, "h2"),
      links: values($, "a", "href"),
      images: values($, "img", "src"),
    })),
  },
  markdown: {
    start: [`${site}/real/index.html`],
    handle: job === "markdown" && (await markdownReader()),
    Crawler: HttpCrawler,
  },
  gallery: {
    start: range(100).map((album) => `${site}/gallery/${album}/index.html`),
    async handle({ $, request }) {
      const urls = values($, "img", "src").map((source) => new URL(source, request.url).href);
      items.push({ title: $("h1").text(), image_urls: urls, images: await Promise.all(urls.map(saveImage)) });
    },
  },
  slow: {
    start: range(400).flatMap((page) => range(50).map((host) => `http://127.0.1.${host + 1}:18081/${page}`)),
    handle: title,
    concurrency: 200,
  },
  one: { start: [`${site}/catalog/p/1.html`], handle: title },
};

const { start, handle, concurrency = 32, Crawler = CheerioCrawler } = JOBS[job === "code" ? "catalog" : job];
log.setLevel(LogLevel.OFF);
if (sharp)
  for (const folder of ["full", "thumbs/small", "thumbs/big"]) mkdirSync(`images/${folder}`, { recursive: true });
const options = {
  requestHandler: handle,
  minConcurrency: concurrency,
  maxConcurrency: concurrency,
  useSessionPool: false,
  persistCookiesPerSession: false,
};
await new Crawler(options, new Configuration({ persistStorage: false })).run(start);
writeFileSync(output, items.map((item) => `${JSON.stringify(item)}\n`).join(""));
