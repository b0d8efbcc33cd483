import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CLI, launch, project, ROOT } from "./support/command.ts";
import { range, serve } from "./support/site.ts";

const MISTAKES = join(import.meta.dirname, "mistakes");
const GOOD = "start: http://shop.example/\npages:\n  page:\n    fields:\n      title: h1\n";
const BAD = GOOD.replace("fields", "feilds");

test.for(readdirSync(MISTAKES).filter((name) => name.endsWith(".yaml")))("mistakes/%s", async (name) => {
  const { code, stderr } = await launch(process.execPath, [CLI, "validate", name], { cwd: MISTAKES }).done;
  expect(code).toBe(2);
  await expect(stderr).toMatchFileSnapshot(join(MISTAKES, name.replace(".yaml", ".txt")));
});

test("the examples pass with no variable set", async () => {
  expect(await launch(process.execPath, [CLI, "validate", "crawls"], { cwd: ROOT }).done).toMatchObject({
    code: 0,
    stderr: "8 files checked, no mistakes.\n",
  });
});

test("a folder is searched for crawl files, and other YAML is left alone", async () => {
  const home = project(undefined, {
    "a/good.yml": GOOD,
    "a/b/bad.yaml": BAD,
    "compose.yaml": "services: {}",
    "node_modules/x.yaml": BAD,
    "part.yaml": "pipeline:\n  - dedupe: { key: any }",
  });
  expect((await home.command(["validate"])).stderr).toMatch(
    /^a.b.bad.yaml:4:5: Unknown key "feilds".*\n1 mistake in 1 file.\n$/s,
  );
  expect(await home.command(["validate", "gone.yaml"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("gone.yaml: Cannot read it: no such file or folder."),
  });
});

test("formats for CI", async () => {
  const shop = project(BAD);
  const output = async (format) => (await shop.command(["validate", "--format", format])).stdout;
  expect(JSON.parse(await output("json"))).toEqual([
    {
      file: "shop.yaml",
      line: 4,
      column: 5,
      length: 6,
      message: 'Unknown key "feilds".',
      fix: 'Did you mean "fields"?',
      text: "    feilds:",
    },
  ]);
  expect(await output("github")).toBe(
    '::error file=shop.yaml,line=4,col=5,endColumn=11::Unknown key "feilds". Did you mean "fields"?\n',
  );
  expect(JSON.parse(await output("sarif"))).toMatchObject({
    version: "2.1.0",
    runs: [
      {
        results: [
          {
            level: "error",
            locations: [
              {
                physicalLocation: { artifactLocation: { uri: "shop.yaml" }, region: { startLine: 4, startColumn: 5 } },
              },
            ],
          },
        ],
      },
    ],
  });
});

test("a broken file, or an unset variable, stops a run before any request", async () => {
  const site = await serve({});
  expect((await project(BAD.replace("http://shop.example", site.url)).run()).code).toBe(2);
  const shop = project(`${GOOD.replace("http://shop.example", site.url)}http:\n  retries: \${TRIES}\n`);
  expect(await shop.run()).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("shop.yaml:7:12: The variable TRIES is not set."),
  });
  expect([(await shop.command(["validate"])).code, site.requests, shop.has(".runcrawl")]).toEqual([0, [], false]);
});

test("variables are filled in once, after YAML, and take the type that the schema asks for", async () => {
  const site = await serve({ "*": "<h1>x</h1>" });
  const fields = {
    a: { value: "${A}" },
    b: { value: "${B:-x: #y}" },
    c: { value: "$${A} ${not a name} $5" },
    d: { value: "${D}" },
  };
  const shop = project({
    start: "${SITE}/{1..9}",
    limits: { items: "${N:-1}" },
    http: { robots: "${ROBOTS:-true}" },
    pages: { page: { fields } },
  });
  const { items } = await shop.ok(["--var", "A=007", "--var", "ROBOTS=false"], {
    SITE: site.url,
    A: "other",
    N: "2",
    D: "${A}",
  });
  expect([items.length, items[0], site.hits("/robots.txt")]).toEqual([
    2,
    { a: "007", b: "x: #y", c: "${A} ${not a name} $5", d: "${A}" },
    0,
  ]);
});

test("extends lays tables over each other and replaces lists; anchors and merge keys work", async () => {
  const site = await serve({ "/": "<h1>x</h1><p>y</p>" });
  const base =
    "x-text: &text { select: h1, type: text }\npages:\n  page:\n    fields:\n      a: *text\n      b: { <<: *text, select: p }\npipeline:\n  - use: ./mark.mjs\n";
  const mark =
    "export default () => async function* (items) { for await (const item of items) yield { ...item, marked: true } }";
  const shop = project(
    { extends: "lib/base.yaml", start: site.url, pages: { page: { fields: { c: "p" } } } },
    { "lib/base.yaml": base, "lib/mark.mjs": mark },
  );
  expect((await shop.ok()).items).toEqual([{ a: "x", b: "y", c: "y", marked: true }]);
  expect((await shop.command(["validate"])).code).toBe(0);
  shop.write("lib/base.yaml", base.replace("type: text", "type: txt"));
  expect((await shop.command(["validate"])).stderr).toMatch(/^lib.base.yaml:1:35: type must be.*\n1 mistake/s);
});

test("a file as people save it reads like a clean one", async () => {
  const site = await serve({ "/": "<h1>é</h1>" });
  const clean = GOOD.replace("http://shop.example", site.url).replace("title", "标题");
  const forms = [
    `\ufeff${clean.replaceAll("\n", "  \r\n\r\n")}`,
    clean.replaceAll("\n", "\r"),
    clean.replaceAll("  ", "\u00a0\u00a0").replace("start: ", "start:\u00a0"),
    `---\n${clean}...\n`,
    Buffer.from(`\ufeff${clean}`, "utf16le"),
  ];
  for (const form of forms) expect((await project(form).ok()).items).toEqual([{ 标题: "é" }]);
  expect((await project(Buffer.from(GOOD.replace("title", "caf\xe9"), "latin1")).run()).stderr).toContain(
    "shop.yaml:5:10: This file is not in UTF-8.",
  );
});

test.for([
  ["too large", `# ${"x".repeat(5_000_000)}`, "larger than 4MB"],
  [
    "an alias bomb",
    `x-0: &a0 [1, 1]\n${range(40)
      .map((n) => `x-${n}: &a${n} [*a${n - 1}, *a${n - 1}]\n`)
      .join("")}${GOOD}`,
    "more than 200,000 values",
  ],
  ["its own member", `x-a: &a [*a]\n${GOOD}`, "nests more than 64 deep"],
  ["nested without end", `x-a: ${"[".repeat(50_000)}${"]".repeat(50_000)}\n${GOOD}`, "deep"],
])("a file that is %s is refused", async ([, text, message]) => {
  expect(await project(text).command(["validate", "shop.yaml"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(message),
  });
});

test("help, version, colour and bad calls", async () => {
  const home = project(BAD);
  for (const name of ["run", "validate", "try", "init", "test", "status", "retry", "replay", "worker", "demo"])
    expect((await home.command([name, "--help"])).stdout).toContain("Examples:\n  runcrawl ");
  expect((await home.command(["--version"])).stdout).toBe(
    `${JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8")).version}\n`,
  );
  expect((await home.command(["validate"], { FORCE_COLOR: "1" })).stderr).toContain("\x1b[");
  expect((await home.command(["validate"], { FORCE_COLOR: "1", NO_COLOR: "1" })).stderr).not.toContain("\x1b[");
  for (const [args, message] of [
    [["valdiate"], 'Did you mean "validate"'],
    [["valdiate", "shop.yaml"], 'Did you mean "validate"'],
    [["shop.yaml", "--limt", "1"], "--limit"],
    [["shop.yaml", "--limit", "x"], "whole number"],
    [["shop.yaml", "--var", "x"], "NAME=value"],
  ]) {
    expect(await home.command(args)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  }
});
