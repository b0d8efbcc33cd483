// Lists that load as they are scrolled, clicked or searched.
import { describe, expect, test } from "vitest";
import { counts, project } from "./support/command.ts";
import { need } from "./support/programs.ts";
import { ids, range, reply, serve, typed } from "./support/site.ts";

const STYLE = "<!doctype html><style>li { height: 400px; list-style: none } ul, body { margin: 0 }</style>";
/** `more()` adds the next three of nine rows. */
const LOADER = `let page = 0, isBusy = false;
  async function more() {
    if (isBusy || page === 3) return;
    isBusy = true;
    for (const id of await (await fetch("/rows?page=" + page)).json()) list.insertAdjacentHTML("beforeend", "<li><b>" + id + "</b></li>");
    page++;
    isBusy = false;
  }`;
const WORKER = `Promise.all([0, 1, 2].map(async (page) => (await fetch("/rows?page=" + page)).json())).then((all) => postMessage(all.flat()))`;
const rows = ({ query }) => range(3).map((row) => 3 * query.page + row);

async function crawl(context, html, render, { routes = {}, page = {}, ...more } = {}) {
  need(context, "chromium");
  const site = await serve({
    "/": STYLE + html,
    "/rows": rows,
    "/worker.js": typed("text/javascript", WORKER),
    ...routes,
  });
  const pages = { list: { render, each: "li", fields: { id: "b" }, ...page } };
  const shop = project({ start: `${site.url}/`, pages, ...more });
  return { ...(await shop.run()), site, shop };
}

describe("every row is read", () => {
  test.for([
    [
      "under a trigger with a tall footer below it",
      `<ul id=list></ul><p id=end>.</p><footer style="height: 5000px"></footer><script>${LOADER}
        new IntersectionObserver(([seen]) => seen.isIntersecting && more()).observe(end)</script>`,
      { scroll: true },
    ],
    [
      "in a box of its own",
      `<ul id=list style="height: 500px; overflow: auto"></ul><script>${LOADER} more();
        list.onscroll = () => list.scrollTop + 600 > list.scrollHeight && more()</script>`,
      { scroll: true },
    ],
    [
      "of a list that recycles its rows",
      `<ul style="height: 3600px; position: relative"><li><b></b></li><li><b></b></li></ul><script>
        (onscroll = () => document.querySelectorAll("li").forEach((row, at) => {
          const index = Math.min(7, Math.floor(scrollY / 400)) + at;
          row.style = "position: absolute; top: " + index * 400 + "px";
          row.firstChild.textContent = index + 1;
        }))()</script>`,
      { scroll: true },
    ],
    [
      "behind a button that is disabled for a second",
      `<ul id=list></ul><button id=next>More</button><script>${LOADER} more();
        next.onclick = async () => { next.disabled = true; await more(); setTimeout(() => page === 3 ? next.remove() : next.disabled = false, 1000) }</script>`,
      { click: "button" },
    ],
    [
      "behind a button that replaces the rows",
      `<ul id=list></ul><button id=next>Next</button><script>${LOADER} more();
        next.onclick = () => { if (page < 3) { list.innerHTML = ""; more() } }</script>`,
      { click: 'button:contains("Next")' },
    ],
    [
      "in an open shadow root",
      `<x-list id=host></x-list><script>const list = host.attachShadow({ mode: "open" }).appendChild(document.createElement("ul"));
        ${LOADER} more().then(more).then(more)</script>`,
      { waitFor: "li" },
    ],
    [
      "that a web worker fetches",
      `<ul id=list></ul><script>new Worker("/worker.js").onmessage = ({ data }) => (list.innerHTML = data.map((id) => "<li><b>" + id).join("</b>"))</script>`,
      true,
    ],
    [
      "of a table that is paged in place, and whose rows keep most of their text",
      `<ul id=list>${["Australian dollar", "Norwegian krone", "Singapore dollar"].map((name) => `<li><b></b>${name}`).join("")}</ul><button id=next>Next</button><script>
        let page = 0;
        (next.onclick = () => { document.querySelectorAll("b").forEach((cell, at) => (cell.textContent = 3 * page + at + 1)); if (++page === 3) next.remove() })()</script>`,
      { click: "button" },
    ],
    [
      "behind a button that comes only after scrolling",
      `<ul id=list></ul><button id=next hidden onclick="more(); this.remove()">More</button><script>${LOADER} more();
        onscroll = () => page === 1 && more().then(() => (next.hidden = false))</script>`,
      { click: "button", scroll: true },
    ],
    [
      "that polling brings while a spinner shows",
      `<p id=wait class=spinner>Searching</p><ul id=list></ul><script>${LOADER} let polls = 0;
        (async function poll() { await fetch("/status"); if (++polls > 4) await more(); page < 3 ? setTimeout(poll, 350) : wait.remove() })()</script>`,
      { waitFor: "#list" },
    ],
    [
      "that a script nests as no markup can",
      `<ul id=list></ul><script>for (let id = 1; id <= 9; id++) ["li", "a", "li", "a", "b"].reduce((outer, name, at) =>
        outer.appendChild(Object.assign(document.createElement(at === 2 ? "div" : name), { textContent: name === "b" ? id : "" })), list)</script>`,
      true,
    ],
    [
      "after a reload that depends on what the page has stored",
      `<ul id=list></ul><script>${LOADER} if (localStorage.seen) more().then(more).then(more); else { localStorage.seen = 1; location.reload() }</script>`,
      true,
    ],
    [
      "that a timer adds",
      `<ul id=list></ul><script>${LOADER} setTimeout(() => more().then(more).then(() => setTimeout(more, 700)), 700)</script>`,
      true,
    ],
  ])("%s", async ([, html, render], context) => {
    const { items, stderr, code } = await crawl(context, html, render);
    expect([code, items.map(({ id }) => Number(id))], stderr).toEqual([0, range(9)]);
  });
});

test("a list that goes on past the most scrolls is counted", async (context) => {
  const html = `<ul id=list></ul><script>${LOADER.replace("page === 3", "false")} more();
    onscroll = () => scrollY + 900 > document.body.scrollHeight && more()</script>`;
  const { items, stats } = await crawl(context, html, { scroll: 2 });
  expect([ids(items), counts(stats.pages.notes)]).toEqual([
    range(9),
    { "it may have more rows: render stopped after 2 scrolls": 1 },
  ]);
});

test("a button that is still there after 100 clicks fails its page, unless maxClicks says where to stop", async (context) => {
  const html = `<ul id=list></ul><button onclick="list.innerHTML += '<li><b>' + (list.children.length + 1) + '</b>'">More</button>`;
  const endless = await crawl(context, html, { click: "button" });
  expect([endless.code, endless.stderr]).toEqual([1, expect.stringMatching(/after 100 clicks[^]*maxClicks/)]);
  const { code, items } = await crawl(context, html, { click: "button", maxClicks: 3 });
  expect([code, ids(items)]).toEqual([0, range(3)]);
});

test("an error in place of the rows that were promised fails the page", async (context) => {
  const html = `<ul id=list></ul><button>More</button><script>let page = 0;
    const more = async () => {
      const { ids } = await (await fetch("/rows?page=" + page++)).json();
      list.innerHTML += ids.map((id) => "<li><b>" + id + "</b>").join("");
    };
    more(); document.querySelector("button").onclick = more</script>`;
  const routes = {
    "/rows": ({ query }) => (query.page === "0" ? { ids: [1], has_more: true } : { errors: ["Throttled"] }),
  };
  const { code, stderr } = await crawl(context, html, { click: "button" }, { routes });
  expect([code, stderr]).toEqual([1, expect.stringContaining("although the list has more")]);
});

test("a data request that answers 503 is retried, and then fails its page", async (context) => {
  const html = `<ul id=list><li><b>0</b></ul><script>${LOADER} more()</script>`;
  let refusals = 1;
  const routes = { "/rows": (seen) => (refusals-- > 0 ? reply(503) : rows(seen)) };
  const { items, shop, site } = await crawl(context, html, true, { routes, http: { retries: 1 } });
  expect([ids(items), site.hits("/rows?page=0")]).toEqual([[0, 1, 2, 3], 2]);
  refusals = Infinity;
  const { code, stderr } = await shop.run();
  expect([code, stderr]).toEqual([1, expect.stringMatching(/a request by its scripts failed: .*503/)]);
});

test("the cache and a recording keep apart what one address answers to each page", async (context) => {
  need(context, "chromium");
  const html = `<img src=/a.jpg onerror="this.src = '/none.png'"><b></b><script>
    fetch("/api?_=" + Date.now(), { headers: { town: location.pathname } }).then(async (reply) => (document.querySelector("b").textContent = await reply.text()))</script>`;
  const site = await serve({ "*": html, "/api": ({ headers }) => headers.town });
  const fields = { town: "b", photo: "img::attr(src)" };
  const shop = project({ start: [`${site.url}/york`, `${site.url}/hull`], pages: { page: { render: true, fields } } });
  for (const flag of ["--cache", "--offline"])
    expect((await shop.ok([flag])).items.map(({ town, photo }) => town + photo).toSorted()).toEqual([
      "/hull/a.jpg",
      "/york/a.jpg",
    ]);
  expect((await shop.command(["test", "--record", "shop.yaml"])).code).toBe(0);
  expect(shop.read("shop.recording/items.json").match(/"town": "\S+"/g)).toEqual([
    '"town": "/hull"',
    '"town": "/york"',
  ]);
});

test("init --render drafts a list's button", async (context) => {
  const html = `<ul id=list></ul><button id=next>Load more</button><script>let page = 0;
    (next.onclick = () => { for (let row = 0; row < 5; row++) list.insertAdjacentHTML("beforeend", '<li class=job><a href=/j/' + page + row + '>A job with the number ' + page + row + '</a></li>');
    if (++page === 3) next.remove() })()</script>`;
  const { shop, site } = await crawl(context, html, true, { page: { fields: { id: "a" } } });
  const drafted = project((await shop.command(["init", site.url, "--render"])).stdout);
  expect((await drafted.ok()).stats.items.kept).toBe(15);
});

describe("steps and capture", () => {
  const SEARCH = `<form id=form><input name=q><select name=size><option value=s>Small<option value=l>Large</select></form><ul id=list></ul><script>
    fetch("/search?q=all");
    form.onsubmit = async (event) => {
      event.preventDefault();
      fetch("/tracker");
      const { hits } = await (await fetch("/search?" + new URLSearchParams(new FormData(form)))).json();
      list.innerHTML = hits.map((hit) => "<li><b>" + hit.name + "</b></li>").join("");
    }</script>`;
  const routes = {
    "/search": ({ query }) => ({ hits: [{ name: `${query.q} ${query.size}`, stock: 4 }] }),
    "/tracker": reply(500),
  };
  const steps = [
    { fill: "[name=q]", with: "{{ 'mu' & 'g' }}" },
    { choose: "select", with: "Large" },
    { press: "Enter" },
  ];

  test("a search is typed and sent, and a denied request is not", async (context) => {
    const { items, site } = await crawl(
      context,
      SEARCH,
      { steps: [...steps, { waitFor: "li" }], deny: "/tracker" },
      { routes },
    );
    expect([items, site.hits("/tracker")]).toEqual([[{ id: "mug l" }], 0]);
  });

  test("capture reads the replies in the page's place", async (context) => {
    const page = { each: "$[*].hits[*]", fields: { name: "$.name", stock: "$.stock" } };
    const { items } = await crawl(context, SEARCH, { steps, capture: "/search", deny: "/tracker" }, { routes, page });
    expect(items).toEqual([{ name: "mug l", stock: 4 }]);
  });

  test("a step whose element never comes is named, and try shows what the browser had", async (context) => {
    const render = { steps: [steps[0], { click: "#go" }] };
    const { code, stderr, shop } = await crawl(context, SEARCH, render, {
      routes,
      http: { timeout: "3s", retries: 0 },
    });
    expect([code, stderr]).toEqual([1, expect.stringContaining("step 2, click: nothing matched #go within 3s")]);
    expect((await shop.command(["try", "shop.yaml", "--screenshot", "page.png"])).code).toBe(1);
    expect(shop.bytes("page.png").toString("latin1", 1, 4)).toBe("PNG");
  });
});

describe("try and init find a way without the browser", () => {
  const goods = ["Blue mug", "Red pot", "Tall vase", "Flat dish"].map((name, index) => ({ name, price: 10.5 + index }));
  const row = ({ name, price }) => `<li><b>${name}</b> <i>$${price}</i></li>`;
  const draw = (source) =>
    `<ul id=list></ul><script>(async () => { list.innerHTML = (${source}).map(${row}).join("") })()</script>`;
  const page = { fields: { name: "b", price: { select: "i", type: "price" } } };

  test.for([
    ["one reply", draw('(await (await fetch("/api?shelf=1")).json()).goods')],
    [
      "a script's JSON",
      `<script id=data type=application/json>${JSON.stringify({ goods })}</script>${draw("JSON.parse(data.text).goods")}`,
    ],
  ])("in %s, and what they print gives the same items", async ([place, html], context) => {
    const { shop, site, items } = await crawl(context, html, true, { page, routes: { "/api": { goods } } });
    expect(items).toEqual(goods);
    const { stdout } = await shop.command(["try", "shop.yaml"]);
    const [, advice = "", printed] = /\n(.*)as fast as a browser:\n\n([^]*)/.exec(stdout) ?? [];
    expect(advice.toLowerCase(), stdout).toContain(place.toLowerCase());
    const plain = project(printed.startsWith("start") ? printed : `start: ${site.url}/\n${printed}`);
    expect((await plain.ok([], { RUNCRAWL_BROWSER: "none" })).items).toEqual(goods);
    expect((await shop.command(["init", site.url, "--render"])).stderr).toContain("as fast as a browser");
  });

  test.for([
    ["the plain HTML has them", `<ul>${goods.map(row).join("")}</ul>`, true],
    [
      "the page works them out",
      draw(`${JSON.stringify(goods)}.map((good) => ({ ...good, price: good.price * 7 }))`),
      false,
    ],
  ])("%s", async ([, html, isAdvised], context) => {
    const { shop } = await crawl(context, html, true, { page });
    expect(/times as fast/.test((await shop.command(["try", "shop.yaml"])).stdout)).toBe(isAdvised);
  });
});

test("rows in a frame of the site's own are read, and only once if the crawl follows that frame", async (context) => {
  const html = "<ul><li><b>1</b></ul><iframe src=/inner/></iframe>";
  const routes = { "/inner/": "<ul><li><b>2</b><a href=two></a><li><b>3</b></ul>" };
  const fields = { id: "b", link: { select: "a", type: "url" } };
  for (const more of [{}, { follow: "iframe" }]) {
    const { items, site } = await crawl(context, html, true, { routes, page: { fields, ...more } });
    expect([ids(items), items.find(({ id }) => id === "2")?.link]).toEqual([[1, 2, 3], `${site.url}/inner/two`]);
  }
});
