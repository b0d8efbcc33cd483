// Installs the peers under bench/.work. They are no dependency of the package.
import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BENCH, WORK } from "./measure.ts";

const run = (program, args, options = {}) =>
  execFileSync(program, args, { stdio: ["ignore", "ignore", "inherit"], ...options });

export function debian(...packages) {
  try {
    execFileSync("dpkg", ["-s", ...packages], { stdio: "ignore" });
  } catch {
    for (const args of [["update"], ["install", "-y", ...packages]])
      run(...(process.getuid() === 0 ? ["apt-get", args] : ["sudo", ["apt-get", ...args]]));
  }
}

export function conda(name, ...packages) {
  const prefix = join(WORK, name);
  if (!existsSync(join(prefix, "bin")))
    run("micromamba", ["create", "--yes", "--prefix", prefix, "--channel", "conda-forge", ...packages]);
  return join(prefix, "bin");
}

function nodePeer(name, ...packages) {
  const folder = join(WORK, name);
  if (!existsSync(join(folder, "node_modules"))) {
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, "package.json"), "{}");
    run("npm", ["install", ...packages], { cwd: folder });
  }
  copyFileSync(join(BENCH, "peers", `${name}.mjs`), join(folder, "jobs.mjs"));
  return [process.execPath, join(folder, "jobs.mjs")];
}

export function browserPeers() {
  debian("chromium-headless-shell");
  return nodePeer("browser-jobs", "@crawlee/playwright", "playwright");
}

/** Each gives the command to which a job's name and the site's URL are added. */
export const PEERS = {
  Scrapy: () => [
    join(conda("scrapy", "scrapy", "pillow", "psycopg2"), "python3"),
    join(BENCH, "peers", "scrapy_jobs.py"),
  ],
  Crawlee: () => nodePeer("crawlee-jobs", "@crawlee/cheerio", "sharp", "@mozilla/readability", "linkedom", "turndown"),
  "spider-rs": () =>
    nodePeer("spider-jobs", "@spider-rs/spider-rs@0.0.157", "@spider-rs/spider-rs-linux-x64-gnu@0.0.157"),
  "Go loop"() {
    debian("golang-go", "golang-github-puerkitobio-goquery-dev");
    run("go", ["build", "-o", join(WORK, "loop"), join(BENCH, "peers", "loop.go")], {
      env: { ...process.env, GO111MODULE: "off", GOPATH: "/usr/share/gocode" },
    });
    return [join(WORK, "loop")];
  },
};
