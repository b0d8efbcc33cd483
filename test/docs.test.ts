// The manual is true: its sessions run word for word, its examples validate or run, and its links lead somewhere.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { launch, project, ROOT, until, withItems } from "./support/command.ts";
import { freePort, serve } from "./support/site.ts";

const PAGES = ["README.md", ...readdirSync(join(ROOT, "docs")).map((name) => `docs/${name}`)].filter((name) =>
  name.endsWith(".md"),
);
const SESSIONS = ["README.md", "docs/tutorial.md"];

const textOf = (page) => readFileSync(join(ROOT, page), "utf8");

/** A block whose first line is a comment with a file's name is that file. */
const blocksOf = (text) =>
  [...text.matchAll(/^```(\w+)\n(.*?)^```$/gms)].map(([, language, code]) => ({
    language,
    code,
    file: /^(?:#|\/\/) (\S+\.\w+)\n/.exec(code)?.[1],
  }));

const filesOf = (page) =>
  Object.fromEntries(
    blocksOf(textOf(page))
      .filter(({ file }) => file)
      .map(({ file, code }) => [file, code]),
  );

test.for(SESSIONS)("%s works word for word", async (page) => {
  const home = project();
  const port = await freePort();
  const { output } = home.start(["demo", "--serve", "--port", String(port)]);
  await until(() => output.stderr.includes("Ctrl-C"));
  const blocks = blocksOf(textOf(page).replaceAll(":8790", `:${port}`));
  expect(blocks.map(({ language }) => language)).toContain("console");
  for (const { language, code, file } of blocks) {
    if (file) home.write(file, code);
    if (code.startsWith("curl ")) await fetch(code.slice(5).trim());
    for (const [, old, edited] of language === "diff" ? code.matchAll(/^-(.*)\n\+(.*)$/gm) : [])
      home.write("flats.yaml", home.read("flats.yaml").replace(old, edited));
    for (const step of language === "console" ? code.split(/^\$ runcrawl /m).slice(1) : []) {
      const [line, ...shown] = step.trimEnd().split("\n");
      const [args, target] = line.split(" > ");
      const { stdout, stderr } = await home.command(
        args.match(/(?:"[^"]*"|\S)+/g).map((word) => word.replaceAll('"', "")),
      );
      if (target) home.write(target, stdout);
      expect(`${stdout}\n${stderr}`.split("\n"), line).toEqual(expect.arrayContaining(shown));
    }
  }
});

test("every crawl file in the docs validates, with what it leaves out filled in", async () => {
  const fields = Object.fromEntries(["title", "price", "sku", "area", "image_urls"].map((name) => [name, `.${name}`]));
  const rest = { start: "https://shop.example/", pages: { page: { fields } } };
  const home = project(undefined, {
    "base.yaml": { http: { delay: "1s" } },
    "urls.txt": "https://shop.example/\n",
    ...filesOf("docs/code.md"),
  });
  const examples = PAGES.filter((page) => !SESSIONS.includes(page)).flatMap((page) =>
    blocksOf(textOf(page)).filter(({ language, file }) => language === "yaml" && !file),
  );
  for (const [index, { code }] of examples.entries()) home.write(`example-${index}.yaml`, { ...rest, ...parse(code) });
  const { stdout, stderr } = await home.command(["validate", "."]);
  expect(stdout + stderr).toBe(`${examples.length} files checked, no mistakes.\n`);
});

test("the commands in the CI examples pass on crawls/", async () => {
  const { ".github/workflows/crawls.yml": workflow, ".pre-commit-config.yaml": hook } = filesOf("docs/ci.md");
  const lines = [...parse(workflow).jobs.crawls.steps.map(({ run }) => run), parse(hook).repos[0].hooks[0].entry];
  const commands = lines.filter((line) => line?.startsWith("npx runcrawl ")).map((line) => line.split(" ").slice(2));
  const home = project();
  for (const name of ["shop.yaml", "shop.recording"])
    cpSync(join(ROOT, "crawls", name), home.path(`crawls/${name}`), { recursive: true });
  const codes = [];
  for (const args of commands) codes.push((await home.command(args)).code);
  expect(codes).toEqual([0, 0, 0]);
});

test("the stage and the program in code.md run", async () => {
  const { pipeline } = parse(blocksOf(textOf("docs/code.md"))[0].code);
  const flats = [
    { title: "Attic", price: 900_000, area: 30 },
    { title: "Palace", price: 9_000_000, area: 90 },
  ];
  const home = await withItems(flats, pipeline, {}, filesOf("docs/code.md"));
  expect((await home.ok()).items).toEqual([{ ...flats[0], per_metre: 30_000 }]);
  home.write("flats.yaml", home.crawl);
  mkdirSync(home.path("node_modules"));
  symlinkSync(ROOT, home.path("node_modules/runcrawl"), "junction");
  expect((await launch(process.execPath, ["main.mjs"], { cwd: home.folder }).done).stdout).toBe("Attic\n1 pages\n");
});

test("the function and the page code in code.md run", async () => {
  const blocks = blocksOf(textOf("docs/code.md")).filter(({ language }) => language === "yaml");
  const [functions, pages] = blocks.slice(1).map(({ code }) => parse(code));
  const site = await serve({
    "/": "<p class=flat data-id=z></p><p class=flat>Shed</p>",
    "/flat/35": "<h1>2 rooms</h1>",
  });
  const crawl = { start: site.url, ...functions, pages: { ...pages.pages, ...functions.pages } };
  expect((await project(crawl, filesOf("docs/code.md")).ok()).items).toEqual([
    { title: "Shed" },
    { id: "z", title: "2 rooms", rooms: 2 },
  ]);
});

test("the stage and the format in architecture.md compile against src", () => {
  const home = project(undefined, filesOf("docs/architecture.md"));
  for (const name of ["src", "package.json", "tsconfig.json"])
    cpSync(join(ROOT, name), home.path(name), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), home.path("node_modules"), "junction");
  const checked = execFileSync(
    process.execPath,
    [join(ROOT, "node_modules/typescript/bin/tsc"), "--noEmit", "--listFiles"],
    { cwd: home.folder, encoding: "utf8" },
  );
  expect(checked).toMatch(/formats.lines\.ts.*stages.upper\.ts/s);
});

test("every link leads to a file, and to a heading in it", () => {
  const anchorsOf = (path) =>
    [...readFileSync(path, "utf8").matchAll(/^#+ (.*)$/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replaceAll(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = PAGES.flatMap((page) =>
    [
      ...textOf(page)
        .replaceAll(/`[^`]*`/g, "")
        .matchAll(/\]\((?!https?:)([^#)]*)#?([^)]*)\)/g),
    ].flatMap(([link, file, anchor]) => {
      const path = file ? join(ROOT, dirname(page), file) : join(ROOT, page);
      return existsSync(path) && (!anchor || anchorsOf(path).includes(anchor)) ? [] : [`${page} ${link}`];
    }),
  );
  expect(broken).toEqual([]);
});
