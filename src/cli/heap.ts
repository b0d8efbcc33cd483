// On a machine with much memory, V8 lets each heap grow to several times what it holds, for little gain.
import { setFlagsFromString } from "node:v8";
import type { Plan } from "../plan/plan.ts";

/** Until then the flags stay as they are: compiled code, Node's own too, serves only under the flags that it was made with. */
export const STARTED_MS = 500;
const LOOK_MS = 250;
const FULLY_BUSY = 0.9;

/** The space for new objects never shrinks. It may grow while the coordinator is the limit, which is when that pays. */
function limitNewSpace(): void {
  let last = performance.eventLoopUtilization();
  const letGrow = (mayGrow: boolean): void => setFlagsFromString(`--semi-space-growth-factor=${mayGrow ? 2 : 1}`);
  // A thread that starts later must not need to grow.
  setFlagsFromString("--min-semi-space-size=4");
  letGrow(false);
  setInterval(() => {
    letGrow(performance.eventLoopUtilization(last).utilization > FULLY_BUSY);
    last = performance.eventLoopUtilization();
  }, LOOK_MS).unref();
}

export function limitHeapGrowth({ hasImages, site }: Plan): void {
  setTimeout(() => {
    limitNewSpace();
    // Photos and cheerio's nodes need the room: without it they set off a full collection every few dozen pages.
    if (!hasImages && site.typesWithCode.length === 0) setFlagsFromString("--heap-growing-percent=35");
  }, STARTED_MS).unref();
}
