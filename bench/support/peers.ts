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

/** Each gives the command to which a job's name and the site's URL are added. */
export const PEERS = {
  Scrapy: () => [
    join(conda("scrapy", "scrapy", "pillow", "psycopg2"), "python3"),
    join(BENCH, "peers", "scrapy_jobs.py"),
  ],
  Crawlee() {
    const folder = join(WORK, "crawlee");
    if (!existsSync(join(folder, "node_modules"))) {
      mkdirSync(folder, { recursive: true });
      writeFileSync(join(folder, "package.json"), "{}");
      run("npm", ["install", "@crawlee/cheerio@3", "sharp", "@mozilla/readability", "linkedom", "turndown"], {
        cwd: folder,
      });
    }
    copyFileSync(join(BENCH, "peers", "crawlee-jobs.mjs"), join(folder, "jobs.mjs"));
    return [process.execPath, join(folder, "jobs.mjs")];
  },
  "Go loop"() {
    debian("golang-go", "golang-github-puerkitobio-goquery-dev");
    run("go", ["build", "-o", join(WORK, "loop"), join(BENCH, "peers", "loop.go")], {
      env: { ...process.env, GO111MODULE: "off", GOPATH: "/usr/share/gocode" },
    });
    return [join(WORK, "loop")];
  },
};
