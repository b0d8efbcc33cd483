// Builds dist/. Every run loads the packages in devDependencies that src imports, and a bundle loads several times faster
// than their hundreds of files. Packages in `dependencies` stay outside: they are native, or loaded only by runs that need them.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Ajv } from "ajv";
import standaloneCode from "ajv/dist/standalone/index.js";
import { build } from "esbuild";
import { billOfMaterials, licencesOf, packagesOf } from "./scripts/bundled-packages.js";

const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));
const { dependencies, peerDependencies } = readJson("package.json");

const schema = readJson("schemas/crawl.schema.json");

function validatorFor(rules, options) {
  const ajv = new Ajv({ strict: false, messages: false, code: { source: true }, ...options });
  return standaloneCode(ajv, ajv.compile(rules));
}

/** Under `not`, ajv describes no mistake, which leaves a third of the code. */
function silent({ definitions = {}, ...rules }) {
  const silenced = Object.entries(definitions).map(([name, definition]) => [name, silent(definition)]);
  return { not: { not: rules }, definitions: Object.fromEntries(silenced) };
}

const pageScript = await build({ entryPoints: ["src/in-page/main.ts"], bundle: true, minify: true, write: false });

const MODULES = {
  "#page-script": `export default ${JSON.stringify(pageScript.outputFiles[0].text)}`,
  "#fits-schema": validatorFor(silent({ ...schema, $schema: undefined })),
  // It reads nodes of another shape than ours, and is only css-select's default.
  domutils: "",
};

const madeModules = {
  name: "made-modules",
  setup(plugin) {
    const filter = new RegExp(`^(${Object.keys(MODULES).join("|")})$`);
    plugin.onResolve({ filter }, ({ path }) => ({ path, namespace: "made" }));
    plugin.onLoad({ filter, namespace: "made" }, ({ path }) => ({ contents: MODULES[path], resolveDir: "." }));
  },
};

/** The tables of the Chinese, Japanese and Korean encodings stay a file of their own, which is read when a page needs it. */
const encodingTables = {
  name: "encoding-tables",
  setup(plugin) {
    plugin.onLoad({ filter: /multi-byte\.encodings\.json$/ }, ({ path }) => ({
      contents: readFileSync(path),
      loader: "copy",
    }));
  },
};

rmSync("dist", { recursive: true, force: true });
const shared = {
  outdir: "dist",
  bundle: true,
  platform: "node",
  target: "node26",
  tsconfig: "tsconfig.json",
  mainFields: ["module", "main"],
  metafile: true,
  sourcemap: true,
  sourcesContent: false,
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 500,
  external: Object.keys({ ...dependencies, ...peerDependencies }),
  plugins: [madeModules, encodingTables],
};
const builds = await Promise.all([
  build({
    ...shared,
    entryPoints: { index: "src/library/index.ts" },
    splitting: true,
    format: "esm",
    banner: {
      js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
    },
  }),
  build({ ...shared, entryPoints: { cli: "src/cli/start.ts" }, format: "esm" }),
  // The command and its threads start sooner from one script each, whose compiled code can be kept.
  build({
    ...shared,
    entryPoints: {
      command: "src/cli/main.ts",
      thread: "src/transports/thread.ts",
      "thread-start": "src/transports/thread-start.ts",
    },
    outExtension: { ".js": ".cjs" },
    format: "cjs",
    banner: { js: '"use strict"; const fileUrl = require("node:url").pathToFileURL(__filename).href;' },
    define: { "import.meta.url": "fileUrl", "import.meta.dirname": "__dirname" },
  }),
]);
// esbuild leaves the letters in patterns as they are, and one of them would double the memory that a script's source takes.
for (const file of ["dist/command.cjs", "dist/thread.cjs"]) {
  const escape = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  writeFileSync(file, readFileSync(file, "utf8").replaceAll(/[\x80-\uffff]/g, escape));
}
writeFileSync("dist/schema-mistakes.cjs", validatorFor(schema, { allErrors: true, verbose: true }));
const used = builds
  .flatMap(({ metafile }) => Object.values(metafile.outputs))
  .flatMap(({ inputs }) => Object.keys(inputs));
const bundled = packagesOf(used);
writeFileSync("dist/LICENSES.txt", licencesOf(bundled));
writeFileSync("dist/bundled.cdx.json", billOfMaterials(readJson("package.json"), bundled));

// Only the declarations that the library's entry leads to are kept: the rest name packages that users do not have.
const compiler = join("node_modules", "typescript", readJson("node_modules/typescript/package.json").bin.tsc);
execFileSync(
  process.execPath,
  [compiler, "--declaration", "--emitDeclarationOnly", "--noCheck", "--outDir", "dist/types"],
  { stdio: "inherit" },
);
const ENTRY_TYPES = "dist/types/library/index.d.ts";
const declarations = new Map();
for (const waiting = [ENTRY_TYPES]; waiting.length > 0;) {
  const path = waiting.pop();
  if (declarations.has(path)) continue;
  const text = readFileSync(path, "utf8");
  declarations.set(path, text.replaceAll('.ts"', '.js"'));
  for (const [, imported] of text.matchAll(/"(\.[^"]*)\.ts"/g)) waiting.push(join(dirname(path), `${imported}.d.ts`));
}
// Page code is given a Buffer and cheerio, whose types need Node's.
declarations.set(ENTRY_TYPES, `/// <reference types="node" />\n${declarations.get(ENTRY_TYPES)}`);
rmSync("dist/types", { recursive: true });
for (const [path, text] of declarations) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}
