// Keeps the command's compiled code between runs. The library leaves its host's process alone.
import { enableCompileCache } from "node:module";
import { join } from "node:path";

/** Threads find the folder in their environment. Node's own choice would lie where other users can write. */
export function cacheCompiledCode(): void {
  const { HOME, LOCALAPPDATA, XDG_CACHE_HOME = LOCALAPPDATA ?? (HOME && join(HOME, ".cache")) } = process.env;
  if (XDG_CACHE_HOME) enableCompileCache((process.env.NODE_COMPILE_CACHE ??= join(XDG_CACHE_HOME, "runcrawl")));
}
