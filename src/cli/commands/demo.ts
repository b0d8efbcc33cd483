import { copyFileSync, mkdirSync } from "node:fs";
import { once } from "node:events";
import { join } from "node:path";
import { cannot } from "../../base/problem.ts";
import { serveDemo } from "../demo/server.ts";
import { stopSignal } from "../signals.ts";
import { paint, say } from "../terminal.ts";
import { run } from "./run.ts";

const FOLDER = "runcrawl-demo";
export const DEMO_PORT = 8790;

export async function demo(flags: { serve?: boolean; port?: number }): Promise<number> {
  // A fixed address lets a second run find its photos up to date.
  const site = await serveDemo(flags.port ?? DEMO_PORT).catch((error: unknown) => {
    if (flags.port === undefined && !flags.serve) return serveDemo(0);
    throw cannot(`serve on port ${flags.port ?? DEMO_PORT}`, error);
  });
  say(`The sample site is at ${paint("cyan", site)}${flags.serve ? " until you press Ctrl-C." : ""}`);
  if (flags.serve) return once(stopSignal(), "abort").then(() => 0);
  try {
    mkdirSync(FOLDER, { recursive: true });
    copyFileSync(new URL("../crawls/esf.yaml", import.meta.url), join(FOLDER, "esf.yaml"));
  } catch (error) {
    throw cannot(`write to ${FOLDER}`, error);
  }
  process.chdir(FOLDER);
  process.env.no_proxy = "127.0.0.1";
  say(`Running esf.yaml in ${FOLDER}/\n`);
  const code = await run("esf.yaml", { var: { ESF_URL: site, ESF_DELAY: "0" }, fresh: true, report: "report.html" });
  say(`\nThe items and photos are in ${join(FOLDER, "out")}. Open ${join(FOLDER, "report.html")} to see them.`);
  return code;
}
