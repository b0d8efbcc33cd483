// V8's settings for the commands that crawl. The library leaves its host's process alone.
// Set none that the optimising compiler reads: it runs on other threads, and aborts the process if one changes under it.
import { setFlagsFromString } from "node:v8";

const SHORT_RUN_MS = 1500;

export function tuneV8({ hasImages = false } = {}): void {
  // Optimising undici's HTTP parser takes longer than most runs spend in it.
  setFlagsFromString("--wasm-tiering-budget=200000000");
  // Node.js 20 has no middle compiler, and would spend a third of a short run optimising code that is merely warm.
  const isEager = process.versions.v8.startsWith("11.");
  if (isEager) setFlagsFromString("--interrupt-budget=400000");
  setTimeout(() => {
    if (isEager) setFlagsFromString("--interrupt-budget=67584");
    // On a machine with much memory, each thread's heap would grow to four times what it holds.
    // But photos count against the heap as they pass, and every few dozen would then set off a full collection.
    if (!hasImages) setFlagsFromString("--heap-growing-percent=70");
  }, SHORT_RUN_MS).unref();
}
