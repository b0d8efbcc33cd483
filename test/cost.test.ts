// Inputs whose cost once grew faster than they did. Each is large enough to reach a limit if that comes back.
import { statSync } from "node:fs";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { QUIET } from "../src/schema/place.ts";
import { compileExpression } from "../src/values/expression.ts";
import { project, scrape, until, withItems } from "./support/command.ts";
import { links, range, serve, typed } from "./support/site.ts";

test("a list of ids is not stored with the request for each", async () => {
  const site = await serve({ "/": { ids: range(3000) }, "*": ({ path }) => ({ title: path }) });
  const follow = { url: "/item/{{ _ids }}", carry: { _ids: { select: "$.ids[*]", all: true } }, to: "item" };
  const pages = { index: { follow }, item: { fields: { title: "$.title" } } };
  const shop = project({ start: `${site.url}/`, pages });
  expect((await shop.ok(["--state", "state"])).items).toHaveLength(3000);
  expect(statSync(shop.path("state/state.sqlite")).size).toBeLessThan(5e6);
  site.routes["/"] = { ids: [7, 8] };
  shop.write("shop.yaml", { start: `${site.url}/`, pages, pipeline: [{ set: { of: "{{ $count(_ids) }}" } }] });
  expect((await shop.ok(["--accept"])).items.map(({ of }) => of)).toEqual([2, 2]);
});

test("each of 40,000 rows finds the headings around it", async () => {
  const fields = { before: "./preceding::h2[1]", after: "./following::h2[1]", beside: "./preceding-sibling::h3[1]" };
  const { items } = await scrape(`<h2>A</h2><div><h3>B</h3>${"<p>x</p>".repeat(40_000)}</div><h2>C</h2>`, {
    each: "p",
    fields,
  });
  expect([items.length, items.at(-1)]).toEqual([40_000, { before: "A", after: "C", beside: "B" }]);
});

test("a pattern that runs away in a schema or in a sitemap's deny is stopped", async () => {
  const [pattern, text] = ["(a+)+$", `${"a".repeat(60)}!`];
  const checked = await withItems([{ id: text }], [{ validate: { schema: { properties: { id: { pattern } } } } }]);
  const site = await serve({
    "/map.xml": () => typed("text/xml", `<urlset><url><loc>${site.url}/${text}</loc></url></urlset>`),
  });
  const listed = project({
    start: { sitemap: `${site.url}/map.xml`, deny: pattern },
    pages: { page: { fields: { id: "h1" } } },
  });
  for (const { code, stderr } of await Promise.all([checked.run(), listed.run()]))
    expect([code, stderr]).toEqual([1, expect.stringContaining("a regular expression ran for more than 10s")]);
});

test("an expression gives the same by its shortcut as by the interpreter", async () => {
  const { source } = fc.letrec((tie) => ({
    source: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom("a", "b", "c", "1", "2.5", "0", '"x"', '""', "true", "null", "$depth", "$url"),
      fc
        .tuple(tie("source"), fc.constantFrom(..."+ - * / % < <= > >= = != & and or".split(" ")), tie("source"))
        .map((parts) => `(${parts.join(" ")})`),
      fc
        .tuple(fc.constantFrom("exists", "not", "lowercase", "uppercase"), tie("source"))
        .map(([name, inner]) => `$${name}(${inner})`),
      fc.tuple(tie("source"), tie("source")).map((parts) => `$contains(${parts.join()})`),
      fc
        .tuple(tie("source"), tie("source"), tie("source"))
        .map(([condition, yes, no]) => `(${condition} ? ${yes} : ${no})`),
    ),
  }));
  const value = fc.constantFrom(null, 0, 1, -3, 0.1, 1e21, "", "x", "Xy", true, false, [], [1], { k: 1 });
  let shortcuts = 0;
  const property = fc.property(
    source,
    fc.record({ a: value, b: value }, { noNullPrototype: true }),
    async (written, item) => {
      // Only the interpreter takes a block of two expressions.
      const results = [`(${written})`, `(0; ${written})`].map((text) =>
        compileExpression(text, QUIET, {})(item, { depth: 2 }),
      );
      if (!(results[0] instanceof Promise)) shortcuts++;
      const [quick, slow] = await Promise.all(results.map((result) => Promise.resolve(result).catch(() => "an error")));
      expect(quick).toEqual(slow);
    },
  );
  await fc.assert(property, { numRuns: 4000 });
  expect(shortcuts).toBeGreaterThan(800);
});

test("a page of very many links is queued in slices, and loses none when the run is stopped among them", async () => {
  const site = await serve({ "/": `<h1>top</h1>${links(range(21_000).map((id) => `/p/${id}`))}`, "*": () => null });
  const pages = { list: { fields: { id: "h1" }, follow: { select: "a", to: "page" } }, page: { fields: { id: "h1" } } };
  const shop = project({ start: `${site.url}/`, pages, pipeline: [{ export: "out.jsonl" }] });
  const { child, done } = shop.start();
  await until(() => site.hits("/p/1") > 0);
  child.kill("SIGINT");
  expect((await done).code).toBe(130);
  site.routes["*"] = ({ path }) => `<h1>${path}</h1>`;
  await shop.ok();
  const ids = shop.lines("out.jsonl").map(({ id }) => id);
  expect([ids.length, new Set(ids).size]).toEqual([21_001, 21_001]);
});
