// The browser: npm run bench:browser -- [race] [memory]
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CLI, check, emptyFolder, measure, median, printHead, printRow, range, runChosen } from "./support/measure.ts";
import { writer } from "./support/pages.ts";
import { browserPeers } from "./support/peers.ts";
import { put, SITE, startNginx } from "./support/sites.ts";

const ROUNDS = 3;
const FIELDS = { title: "h1", price: "p.price", stock: "p.stock" };

/** Each page is an empty shell, which a script of 150 kB fills from one JSON reply. */
function generate(count) {
  const { next } = writer(1);
  const library = range(2000).map(
    (n) => `function helper${n}(a, b) { return [a, b, ${next(1e6)}].map(String).join("-${n}") }`,
  );
  put("app/app.css", "li { padding: 4px } p.price { font-weight: bold }");
  put(
    "app/app.js",
    `${library.join("\n")}
    fetch(location.pathname.replace(".html", ".json")).then((reply) => reply.json()).then(({ title, price, stock, reviews }) => {
      app.innerHTML = "<h1>" + title + "</h1><p class=price>" + price + "</p><p class=stock>" + stock + "</p><ul>" + reviews.map((text) => "<li>" + text).join("");
    });`,
  );
  for (const id of range(count)) {
    put(
      `app/${id}.html`,
      "<!doctype html><link rel=stylesheet href=app.css><div id=app></div><script src=app.js></script>",
    );
    const reviews = range(30).map((n) => `Review ${n} gives ${next(5)} stars`);
    put(`app/${id}.json`, JSON.stringify({ title: `Product ${id}`, price: next(999), stock: next(20), reviews }));
  }
}

function ours(folder, count, render) {
  const crawl = { start: `${SITE}/app/{0..${count - 1}}.html`, pages: { page: { render, fields: FIELDS } } };
  writeFileSync(join(folder, "job.yaml"), JSON.stringify(crawl));
  return [process.execPath, CLI, "job.yaml", "--quiet", "-O", "out.jsonl"];
}

const itemsIn = (folder) => readFileSync(join(folder, "out.jsonl"), "utf8").trim().split("\n").toSorted();

async function race() {
  generate(200);
  printHead("200 pages", "Tool", "Wall (s)", "Times runcrawl's");
  for (const wait of ["waitFor", "rest"]) {
    const tools = {
      runcrawl: (folder) => ours(folder, 200, wait === "rest" || { waitFor: "h1" }),
      "Playwright loop": () => [...browserPeers(), "loop", SITE, wait],
      Crawlee: () => [...browserPeers(), "crawlee", SITE, wait],
    };
    const walls = Object.keys(tools).map(() => []);
    let expected;
    for (const _ of range(ROUNDS))
      for (const [index, [tool, command]] of Object.entries(tools).entries()) {
        const folder = emptyFolder("browser");
        walls[index].push((await measure(command(folder), folder)).wall);
        expected ??= itemsIn(folder);
        check(expected.length === 200 && itemsIn(folder).join() === expected.join(), `${tool} gave other items`);
      }
    for (const [index, tool] of Object.keys(tools).entries())
      printRow(
        wait === "rest" ? "no `waitFor`" : "`waitFor`",
        tool,
        median(walls[index]),
        median(walls[index]) / median(walls[0]),
      );
  }
}

/** The proportional set size of a process and all that it has started, in MB. */
function memoryOfTree(pid) {
  try {
    const own = Number(/^Pss: +(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, "utf8"))[1]) / 1024;
    const children = readdirSync(`/proc/${pid}/task`).flatMap(
      (task) => readFileSync(`/proc/${pid}/task/${task}/children`, "utf8").match(/\d+/g) ?? [],
    );
    return children.reduce((sum, child) => sum + memoryOfTree(child), own);
  } catch {
    // It has just ended.
    return 0;
  }
}

async function memory() {
  generate(2000);
  printHead("Pages", "Wall (s)", "Peak with the browser (MB)");
  for (const count of [200, 2000]) {
    const folder = emptyFolder("browser");
    let [peak, timer] = [0, undefined];
    const onStart = (pid) => (timer = setInterval(() => (peak = Math.max(peak, memoryOfTree(pid))), 250));
    const { wall } = await measure(ours(folder, count, true), folder, {}, onStart);
    clearInterval(timer);
    check(itemsIn(folder).length === count, "pages are missing");
    printRow(count, wall, peak);
  }
}

await startNginx();
await runChosen({ race, memory });
