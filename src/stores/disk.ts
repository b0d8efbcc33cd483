import { randomUUID } from "node:crypto";
import {
  closeSync,
  constants,
  createReadStream,
  existsSync,
  fdatasync,
  mkdirSync,
  openSync,
  writeFileSync,
} from "node:fs";
import { access, mkdir, open, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { replaceFile } from "../base/files.ts";
import { ifMissing } from "../base/problem.ts";
import type { Store } from "./store.ts";

const syncData = promisify(fdatasync);

/** Makes a file, or the names in a folder, survive a power cut. Windows cannot open a folder, and does not need to. */
export async function sync(path: string, isFolder = false): Promise<void> {
  if (isFolder && process.platform === "win32") return;
  const handle = await open(path, isFolder ? "r" : "r+");
  await handle.sync().finally(() => handle.close());
}

/** `drafts` is a folder on the same disk, where files lie until they are whole. */
export function diskStore(folder: string, drafts: string): Store {
  const place = (file: string, path: string): void => {
    const target = join(folder, path);
    if (!existsSync(dirname(target))) mkdirSync(dirname(target), { recursive: true });
    replaceFile(file, target);
  };
  return {
    async check() {
      await mkdir(folder, { recursive: true });
      await access(folder, constants.W_OK);
    },
    async stat(path) {
      const found = await stat(join(folder, path)).catch(ifMissing);
      if (found?.isDirectory()) throw Object.assign(new Error("a folder"), { code: "EISDIR" });
      return found && { size: found.size, modified: found.mtimeMs };
    },
    read: (path) => createReadStream(join(folder, path)),
    async write(path, bytes) {
      const draft = join(drafts, randomUUID());
      // Only the sync waits for the disk. The other calls cost less than a trip through the thread pool, which sharp keeps busy.
      const descriptor = openSync(draft, "w");
      try {
        writeFileSync(descriptor, bytes);
        await syncData(descriptor);
      } finally {
        closeSync(descriptor);
      }
      place(draft, path);
    },
    async moveIn(path, file) {
      await sync(file);
      place(file, path);
      await sync(dirname(join(folder, path)), true);
    },
    remove: (path) => rm(join(folder, path), { force: true }),
  };
}
