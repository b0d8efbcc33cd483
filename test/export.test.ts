import { once } from "node:events";
import { lstatSync, symlinkSync } from "node:fs";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { withItems } from "./support/command.ts";
import { readExport, TEXT_FORMATS } from "./support/readers.ts";
import { ids, range } from "./support/site.ts";

const numbered = (from, to) =>
  range(to)
    .slice(from - 1)
    .map((id) => ({ id }));
const exportsTo = (names, options = {}) => names.map((to) => ({ export: { to, ...options } }));
const FILES = TEXT_FORMATS.map((format) => `out.${format}`);

test("any text comes back the same from every text format", async () => {
  const piece = fc.oneof(
    fc.constantFrom(
      '"',
      ",",
      "\t",
      "\r\n",
      "\r",
      "\n",
      "&amp;",
      "R&D; x&nbsp;y &lt; z",
      "]]>",
      "<a>",
      "\\",
      "\u2028",
      "𠮷",
      "=",
    ),
    fc.string({ unit: "grapheme", maxLength: 5 }),
  );
  const text = fc.array(piece, { maxLength: 4 }).map((parts) => `a${parts.join("")}z`);
  const items = await fc.sample(fc.record({ "unit price": text, "2nd": text, 价格: text }, { noNullPrototype: true }), {
    numRuns: 1200,
  });
  const names = [...FILES, "out.tsv", "out.json.gz", "out.csv.gz"];
  const shop = await withItems(items, exportsTo(names));
  await shop.ok();
  for (const name of names) expect(readExport(shop, name), name).toEqual(items);
});

test("lists, objects, nulls and control characters", async () => {
  const shop = await withItems(
    [
      { a: null, _b: 1 },
      { a: "x\b", list: [1, { k: true }] },
    ],
    exportsTo(["out.csv", "out.xml"]),
  );
  await shop.ok();
  expect(shop.read("out.csv")).toBe('\ufeffa,list\r\n,\r\nx\b,"[1,{""k"":true}]"\r\n');
  expect(readExport(shop, "out.xml")).toEqual([
    { a: "", list: "" },
    { a: "x\ufffd", list: ["1", { k: "true" }] },
  ]);
});

test("text is never a formula, unless raw", async () => {
  const texts = ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", "-5.5", "+44 (0)20 7946-0958", -3, null];
  const shop = await withItems(
    texts.map((a) => ({ a })),
    [{ export: "out.csv" }, { export: { to: "raw.csv", raw: true } }],
  );
  await shop.ok();
  expect(readExport(shop, "out.csv").map(({ a }) => a)).toEqual([
    "'=1+1",
    "'+cmd|x",
    "'-2+3",
    "'@SUM(A1)",
    "-5.5",
    "+44 (0)20 7946-0958",
    "-3",
    "",
  ]);
  expect(shop.read("raw.csv")).toMatch(/^a\r\n"?=1\+1/);
});

test("no rows, then two, then two more: always one valid document", async () => {
  const names = [...FILES, "out.xml.gz", "out.json.gz"];
  const shop = await withItems([], exportsTo(names, { append: true }), { expect: { items: 0 } });
  await shop.ok();
  expect(FILES.map(shop.read)).toEqual([
    "[]\n",
    "",
    "\ufeffid\r\n",
    '<?xml version="1.0" encoding="utf-8"?>\n<items>\n</items>\n',
  ]);
  for (const items of [numbered(1, 2), [], numbered(3, 4)]) {
    shop.site.items = items;
    await shop.ok();
  }
  for (const name of names) expect(ids(readExport(shop, name)), name).toEqual(range(4));
  expect(shop.read("out.csv")).toBe("\ufeffid\r\n1\r\n2\r\n3\r\n4\r\n");
});

test("it appends to files as other programs leave them", async () => {
  const shop = await withItems(
    numbered(2, 2),
    exportsTo(FILES, { append: true }),
    {},
    {
      "out.json": '\ufeff[\r\n  { "id": 1 }\r\n]\r\n\r\n',
      "out.jsonl": '{"id":1}',
      "out.csv": '"id"\n1',
      "out.xml": "<items><item><id>1</id></item></items>",
    },
  );
  await shop.ok();
  shop.write("out.json", shop.read("out.json").slice(1));
  for (const name of FILES) expect(ids(readExport(shop, name)), name).toEqual([1, 2]);
});

test.for([
  ["out.csv", "sku,id\r\n1,2\r\n", "its columns are sku, id, but this crawl's are id"],
  ["out.json", '[{"id":1},', "it is not one whole JSON array"],
  ["out.jsonl", '{"id":1}\n{"id', "it does not begin and end with a whole line"],
  ["out.xml.gz", "not packed", "incorrect header check"],
])("appending to a %s that does not fit is refused before any request", async ([name, content, cause]) => {
  const shop = await withItems(numbered(1, 1), [], {}, { [name]: content });
  expect(await shop.run(["-o", name])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`Cannot append to ${name}: ${cause}`),
  });
  expect([shop.read(name), shop.site.requests]).toEqual([content, []]);
});

test("-o appends and -O replaces; with either, nothing is printed", async () => {
  const shop = await withItems(numbered(1, 1), []);
  for (const _ of range(2)) expect((await shop.ok(["-o", "a/more.jl", "-O", "last.json"])).stdout).toBe("");
  expect([shop.lines("a/more.jl").length, shop.json("last.json").length]).toEqual([2, 1]);
  expect(await shop.run(["-o", "out.jsno"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('-o out.jsno: The name "out.jsno" does not tell the format.\n  Did you mean .json'),
  });
});

test("fields, delimiter and encoding", async () => {
  const fields = { 名称: "name", Key: "_id" };
  const shop = await withItems(
    [{ name: "中;€", _id: 7 }],
    [
      ...exportsTo(["gbk.csv"], { fields, delimiter: ";", encoding: "gbk", append: true }),
      ...exportsTo(["wide.tsv"], { fields: ["_id"], encoding: "utf-16", append: true }),
      ...exportsTo(["latin.json", "latin.xml"], { encoding: "iso-8859-1" }),
    ],
  );
  for (const _ of range(2)) await shop.ok();
  expect(new TextDecoder("gbk").decode(shop.bytes("gbk.csv"))).toMatch(/^名称;Key\r\n("中;.";7\r\n){2}$/);
  expect(shop.bytes("wide.tsv").toString("utf16le")).toBe("\ufeff_id\r\n7\r\n7\r\n");
  expect([shop.json("latin.json"), readExport(shop, "latin.xml")]).toEqual([[{ name: "中;€" }], [{ name: "中;€" }]]);
});

test("a character that a CSV's encoding lacks fails its item, and is not lost", async () => {
  const shop = await withItems([{ name: "中" }], exportsTo(["out.csv"], { encoding: "latin1" }));
  expect(await shop.run()).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("name has a character that latin1 lacks"),
  });
  shop.write("shop.yaml", { ...shop.crawl, pipeline: exportsTo(["out.csv"]) });
  await shop.ok(["replay"]);
  expect([readExport(shop, "out.csv"), shop.site.hits("/")]).toEqual([[{ name: "中" }], 1]);
});

test("batches: a shorter run leaves no stale one, and an appending run counts on", async () => {
  const shop = await withItems(numbered(1, 5), [
    ...exportsTo(["new/{{ $crawl }}-{{ $batch }}.json"], { batch: 2 }),
    ...exportsTo(["all/{{ $batch }}.csv"], { batch: 4, append: true }),
    { export: "dated/{{ $time }}.jsonl" },
  ]);
  await shop.ok();
  expect(shop.list("new").map((name) => [name, ids(shop.json(`new/${name}`))])).toEqual([
    ["shop-1.json", [1, 2]],
    ["shop-2.json", [3, 4]],
    ["shop-3.json", [5]],
  ]);
  shop.site.items = numbered(6, 7);
  await shop.ok();
  await shop.ok(["replay"]);
  expect(shop.list("new")).toEqual(["shop-1.json"]);
  expect(shop.list("all").map((name) => ids(readExport(shop, `all/${name}`)))).toEqual([[1, 2, 3, 4], [5], [6, 7]]);
  expect(shop.list("dated")).toEqual(
    range(2).map(() => expect.stringMatching(/^\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d\.jsonl$/)),
  );
});

test("a target that is a link stays one", async () => {
  const shop = await withItems(numbered(1, 1), [{ export: "link.jsonl" }], {}, { "real.jsonl": "" });
  symlinkSync("real.jsonl", shop.path("link.jsonl"));
  await shop.ok();
  expect([lstatSync(shop.path("link.jsonl")).isSymbolicLink(), shop.lines("real.jsonl")]).toEqual([true, [{ id: 1 }]]);
});

test("a closed pipe ends the run quietly", async () => {
  const shop = await withItems(numbered(1, 100_000), []);
  const { child, done } = shop.start();
  await once(child.stdout, "data");
  child.stdout.destroy();
  expect(await done).toMatchObject({ code: 0, stderr: "" });
});
