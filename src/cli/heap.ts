// On a machine with much memory, V8 lets each thread's heap grow to four times what it holds.
import { setFlagsFromString } from "node:v8";
import type { Plan } from "../plan/plan.ts";

const SHORT_RUN_MS = 1000;

/** Photos and cheerio's nodes need that room: without it they set off a full collection every few dozen pages. */
export function limitHeapGrowth({ hasImages, site }: Plan): void {
  if (hasImages || site.typesWithCode.length > 0) return;
  setTimeout(() => setFlagsFromString("--heap-growing-percent=35"), SHORT_RUN_MS).unref();
}
