// Runs programs in turn, and takes their wall time, CPU time and peak memory from GNU time.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export const BENCH = join(import.meta.dirname, "..");
export const WORK = join(BENCH, ".work");
export const CLI = join(BENCH, "..", "dist", "cli.js");

// Nothing is removed until the end, since ext4 is slow to make files just after many were deleted.
const RUNS = join(WORK, "runs", String(process.pid));
process.on("exit", () => rmSync(RUNS, { recursive: true, force: true }));

export function emptyFolder(name) {
  mkdirSync(RUNS, { recursive: true });
  return mkdtempSync(join(RUNS, `${name}-`));
}

export async function measure(command, cwd, env = {}, onStart) {
  const log = join(cwd, ".time");
  // Otherwise this program would pay for writing out what the last one left in memory.
  execFileSync("sync");
  const began = performance.now();
  const child = spawn("/usr/bin/time", ["-o", log, "-f", "%U %S %M", ...command], {
    cwd,
    env: { ...process.env, ...env },
    stdio: ["ignore", "ignore", "inherit"],
  });
  onStart?.(child.pid);
  const [code] = await once(child, "exit");
  const wall = (performance.now() - began) / 1000;
  if (code !== 0) throw new Error(`${command.join(" ")} exited with ${code}`);
  const [user, system, kilobytes] = readFileSync(log, "utf8").trim().split(" ").map(Number);
  return { wall, cpu: user + system, memory: kilobytes / 1024 };
}

/** Runs a crawl, given as an object, through the command. */
export async function measureCrawl(crawl, { command = "run", args = [], cwd = emptyFolder("crawl"), env } = {}) {
  writeFileSync(join(cwd, "job.yaml"), JSON.stringify(crawl));
  const figures = await measure(
    [process.execPath, CLI, command, "job.yaml", "--quiet", "--stats", "stats.json", ...args],
    cwd,
    env,
  );
  return { ...figures, cwd, stats: JSON.parse(readFileSync(join(cwd, "stats.json"), "utf8")) };
}

/** Runs the parts that the command line names, or all of them, and ends the process. */
export async function runChosen(parts) {
  const chosen = process.argv.slice(2);
  for (const name of chosen.length > 0 ? chosen : Object.keys(parts)) await parts[name]();
  process.exit();
}

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
export const range = (count) => Array.from({ length: count }, (_, index) => index);

export function printRow(...cells) {
  console.log(
    `| ${cells.map((cell) => (typeof cell === "number" ? cell.toLocaleString("en", { maximumFractionDigits: cell < 10 ? 2 : cell < 100 ? 1 : 0 }) : cell)).join(" | ")} |`,
  );
}

export function printHead(...titles) {
  console.log();
  printRow(...titles);
  printRow(...titles.map(() => "---"));
}

export function check(holds, message) {
  if (holds) return;
  console.error(`FAILED: ${message}`);
  process.exitCode = 1;
}
