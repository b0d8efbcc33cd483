// Starting a thread takes as long as reading a crawl file, so the command starts one first. This module must stay light.
import { Worker } from "node:worker_threads";

let spare: Worker | undefined;

function spawn(): Worker {
  return new Worker(new URL("./thread-start.cjs", import.meta.url), {
    execArgv: [process.env.RUNCRAWL_DEBUG ? "--enable-source-maps" : "--no-warnings"],
    resourceLimits: { maxYoungGenerationSizeMb: 12 },
  });
}

export function warmThread(): void {
  spare ??= spawn();
}

export function takeThread(): Worker {
  const worker = spare ?? spawn();
  spare = undefined;
  return worker;
}
