// Keeps two crawls from writing one file. The lock is the system's own, taken through SQLite, so a kill frees it.
import { existsSync, mkdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { UsageProblem } from "../base/problem.ts";
import { sqlite } from "../drivers/sqlite.ts";

const BUSY = 5;

/** Gives what releases it. `target` is what the lock stands for. */
export function lock(path: string, target: string): () => void {
  mkdirSync(dirname(path), { recursive: true });
  const holder = new (sqlite().DatabaseSync)(path, { timeout: 0 });
  try {
    holder.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
  } catch (error) {
    holder.close();
    if ((error as { errcode?: number }).errcode !== BUSY) throw error;
    throw new UsageProblem(`Another crawl is writing ${target}.`, "Wait for it, or give this one a file of its own.");
  }
  // Its last holder may have removed it between our opening and our locking.
  if (!existsSync(path)) {
    holder.close();
    return lock(path, target);
  }
  return () => {
    // Elsewhere it goes while it is held, so that no other crawl can have taken it. Windows removes no open file.
    if (process.platform === "win32") holder.close();
    try {
      rmSync(path);
    } catch {
      // Another crawl has opened it, and will remove it.
    }
    if (holder.isOpen) holder.close();
  };
}
