// `init` from examples, and the same finder through the library.
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { learn } from "../dist/index.js";
import { project } from "./support/command.ts";
import { range, serve } from "./support/site.ts";

const repeat = (count, write) => range(count).map(write).join("");
const product = (n, extra = "") => `<title>Mug ${n} | Shop</title><nav><a href=/>Home</a> <span>Mug ${n}</span></nav>
  <h1 class=css-1x9f3a>Mug ${n}</h1><p class=price><del>$99.00</del> $${n}.50</p><img id=photo src=/i/${n}.jpg>
  <table>${extra}<tr><th>Colour<td>Blue<tr><th>SKU<td>M-${n}${n}</table><p>Weight: ${n}00 g. Made by hand.
  <ul class=tags>${repeat(n + 1, (m) => `<li>tag${m}`)}</ul>`;

async function taught(site, args, files) {
  const home = project(undefined, files);
  const result = await home.command(["init", ...args]);
  expect(result.code, result.stderr).toBe(0);
  const draft = parse(result.stdout);
  const itemsAt = async (path) => {
    home.write("shop.yaml", { start: site.url + path, pages: draft.pages });
    return (await home.ok()).items;
  };
  return { ...result, type: Object.values(draft.pages)[0], itemsAt };
}

test("one page teaches selectors that hold on another, with the keys that its values call for", async () => {
  const site = await serve({ "/1": product(1), "/7": product(7, "<tr><th>Size<td>L") });
  const examples = [
    "name=Mug 1",
    "price=1.5",
    "sku=M-11",
    "grams=100",
    `photo=${site.url}/i/1.jpg`,
    "tags=tag1",
    "tags=tag2",
  ];
  const { type, itemsAt } = await taught(site, [`${site.url}/1`, ...examples.flatMap((one) => ["--example", one])]);
  expect(type.fields).toMatchObject({ name: "h1", sku: 'th:contains("SKU") + td' });
  expect(await itemsAt("/7")).toEqual([
    {
      name: "Mug 7",
      price: 7.5,
      sku: "M-77",
      grams: 700,
      photo: `${site.url}/i/7.jpg`,
      tags: range(8).map((m) => `tag${m}`),
    },
  ]);
});

test("values in a row give each, and the next page", async () => {
  const card = (n) => `<div class=card><h3><a href=/p/${n}>Pot ${n}</a></h3><b>€${n},00</b></div>`;
  const grid = (from) => repeat(2, (line) => `<div class=line>${repeat(3, (n) => card(from + 3 * line + n))}</div>`);
  const site = await serve({
    "/": `${grid(0)}<div class=pages><b>1</b> <a href=/two>2</a></div>`,
    "/two": `${grid(6)}<div class=pages><a href=/>1</a> <b>2</b></div>`,
  });
  const { itemsAt } = await taught(site, [`${site.url}/`, "--example", "title=Pot 5", "--example", "price=5"]);
  expect(await itemsAt("/")).toEqual(range(12).map((n) => ({ title: `Pot ${n + 3}`, price: n + 3 })));
});

test("a file of examples teaches from several pages, and prefers structured data", async () => {
  const page = (n) =>
    `<script type=application/ld+json>{"@type":"Book","author":{"name":"Ann ${n}"}}</script><div>Ann ${n}</div><div class=box>Penguin<br>May ${n}, 2020</div>`;
  const site = await serve({ "*": ({ path }) => page(path.slice(1)) });
  const examples = [1, 2].map((n) => ({
    url: `${site.url}/${n}`,
    fields: { author: `Ann ${n}`, day: `May ${n}, 2020` },
  }));
  const { type, itemsAt } = await taught(site, ["--examples", "examples.yaml"], { "examples.yaml": examples });
  expect([type.fields.author, await itemsAt("/9")]).toEqual([
    { jsonld: "Book", json: "$.author.name" },
    [{ author: "Ann 9", day: "May 9, 2020" }],
  ]);
});

test("a value is found in an API's reply, and in a script's JSON", async () => {
  const state = (n) => `<div id=app></div><script>window.STATE = {"item":{"name":"Vase ${n}"}};</script>`;
  const site = await serve({
    "/api": { data: range(3).map((n) => ({ info: { name: `Pot ${n}` } })) },
    "/1": state(1),
    "/2": state(2),
  });
  expect(await (await taught(site, [`${site.url}/api`, "--example", "name=Pot 2"])).itemsAt("/api")).toEqual(
    range(3).map((n) => ({ name: `Pot ${n}` })),
  );
  expect(await (await taught(site, [`${site.url}/1`, "--example", "name=Vase 1"])).itemsAt("/2")).toEqual([
    { name: "Vase 2" },
  ]);
});

test.for([
  ["<h1>Blue ceramic mug</h1>", /nearest text is "Blue ceramic mug"\. The page has no scripts/],
  ["<h1>Shop</h1><script>show('Blue ceramik mugs')</script>", /A script has it.*--render/],
  ["<h1>Shop</h1><script src=/app.js></script>", /No script's JSON has it.*--render/],
])("a value that is not on the page says what is: %s", async ([page, message]) => {
  const site = await serve({ "/": page });
  const { code, stdout, stderr } = await project().command(["init", site.url, "--example", "name=Blue ceramik mugs"]);
  expect([code, stdout, stderr]).toEqual([1, "", expect.stringMatching(message)]);
});

test("a mistake in a file of examples is shown in its place", async () => {
  const home = project(undefined, { "e.yaml": "- url: http://127.0.0.1:9/\n  feilds: { a: b }\n" });
  const { code, stderr } = await home.command(["init", "--examples", "e.yaml"]);
  expect([code, stderr]).toEqual([2, expect.stringMatching(/e\.yaml:2:3: .*feilds.*"fields"/s)]);
});

test("whatever the markup, the library finds a selector for a text, and it does not hold that text", async () => {
  const tag = fc.tuple(
    fc.constantFrom("div", "span", "section", "b"),
    fc.constantFrom("", " class=a", " class=css-9f8e7d", " id=x1"),
  );
  const { tree } = fc.letrec((tie) => ({
    tree: fc
      .array(
        fc.oneof(
          { maxDepth: 4 },
          fc.constant("@<br>"),
          fc.tuple(tag, tie("tree")).map(([[name, mark], inner]) => `<${name}${mark}>${inner}</${name}>`),
        ),
        { minLength: 1, maxLength: 3 },
      )
      .map((parts) => parts.join("")),
  }));
  const property = fc.property(tree, fc.nat(), async (markup, pick) => {
    let count = 0;
    const content = markup.replaceAll("@", () => `word${String.fromCodePoint(0x4e00 + count++)}`);
    const value = `word${String.fromCodePoint(0x4e00 + (pick % count))}`;
    const { page, doubts } = await learn([{ url: "https://a.example/", content, fields: { value } }]);
    expect([doubts, JSON.stringify(page).includes(value)]).toEqual([[], false]);
  });
  await fc.assert(property, { seed: 20, numRuns: 150 });
});

test("a pattern holds no other field's value", async () => {
  const content = "<p>ABORT — end the current transaction</p>";
  const { page } = await learn([
    { url: "https://a.example/", content, fields: { name: "ABORT", purpose: "end the current transaction" } },
  ]);
  expect(JSON.stringify(page)).not.toMatch(/ABORT|end\b/);
});
