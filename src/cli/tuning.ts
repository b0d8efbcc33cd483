// V8's settings for the commands that crawl. The library leaves its host's process alone.
// Set none that the optimising compiler reads: it runs on other threads, and aborts the process if one changes under it.
import { enableCompileCache } from "node:module";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";

const SHORT_RUN_MS = 1500;

export function tuneV8({ hasImages = false, reusesPages = false } = {}): void {
  if (process.env.NOTUNE) return;
  // Optimising undici's HTTP parser takes longer than most runs spend in it.
  setFlagsFromString("--wasm-tiering-budget=200000000");
  // Node.js 20 has no middle compiler, and would spend a fifth of a run optimising code that is merely warm.
  // A run that reuses its pages has a core to spare for that.
  if (process.versions.v8.startsWith("11.")) setFlagsFromString(`--interrupt-budget=${reusesPages ? 60_000 : 400_000}`);
  // With no core to spare, the collector's helpers only take turns with the threads that they are to help.
  if (availableParallelism() <= 2) setFlagsFromString("--no-parallel-scavenge");
  // On a machine with much memory, each thread's heap would grow to four times what it holds. Photos need that room:
  // they count against the heap as they pass, and every few dozen would set off a full collection.
  const growth = `--heap-growing-percent=${hasImages ? 400 : 70}`;
  setTimeout(() => setFlagsFromString(growth), hasImages ? 0 : SHORT_RUN_MS).unref();
}

/** Threads find the folder in their environment. Node's own choice would lie where other users can write. */
export function cacheCompiledCode(): void {
  const { HOME, LOCALAPPDATA, XDG_CACHE_HOME = LOCALAPPDATA ?? (HOME && join(HOME, ".cache")) } = process.env;
  if (XDG_CACHE_HOME) enableCompileCache((process.env.NODE_COMPILE_CACHE ??= join(XDG_CACHE_HOME, "runcrawl")));
}
