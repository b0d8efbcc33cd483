#!/usr/bin/env node
// The command's entry, which keeps compiled code between runs. The library leaves its host's process alone.
import { enableCompileCache, setSourceMapsSupport } from "node:module";
import { join } from "node:path";
import { runBundle } from "../base/code-cache.ts";

const { HOME, LOCALAPPDATA, XDG_CACHE_HOME = LOCALAPPDATA ?? (HOME && join(HOME, ".cache")) } = process.env;
// Threads find the folder in their environment. Node's own choice would lie where other users can write.
if (XDG_CACHE_HOME) enableCompileCache((process.env.NODE_COMPILE_CACHE ??= join(XDG_CACHE_HOME, "runcrawl")));
if (process.env.RUNCRAWL_DEBUG) setSourceMapsSupport(true, { nodeModules: true });
runBundle(join(import.meta.dirname, "command.cjs"));
