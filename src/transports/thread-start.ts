// A thread's entry.
import { join } from "node:path";
import { runBundle } from "../base/code-cache.ts";

runBundle(join(import.meta.dirname, "thread.cjs"));
