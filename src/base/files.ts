// What differs between the systems' disks.
import { renameSync } from "node:fs";
import { relative, sep } from "node:path";
import { codeOf } from "./problem.ts";

const [BUSY_TRIES, BUSY_MS] = [40, 50];

/** Windows refuses while another program has either file open, as a virus scanner has for a moment. */
export function replaceFile(draft: string, target: string): void {
  for (let tries = 1; ; tries++) {
    try {
      return renameSync(draft, target);
    } catch (error) {
      if (process.platform !== "win32" || !/^(EPERM|EACCES|EBUSY)$/.test(codeOf(error) ?? "")) throw error;
      if (tries === BUSY_TRIES) throw Object.assign(error as Error, { code: "EBUSY" });
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, BUSY_MS);
    }
  }
}

/** The same for all names that some disk takes for one file, such as `Straße` and `STRASSE`. */
export function foldName(path: string): string {
  return path.toLowerCase().toUpperCase().toLowerCase().normalize();
}

/** From the working folder, and the same on every system. */
export function portablePath(path: string): string {
  return relative(".", path).replaceAll(sep, "/");
}
