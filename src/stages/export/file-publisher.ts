// Gives a partial file its real name.
import { rm } from "node:fs/promises";
import { basename, dirname } from "node:path";
import { cannot, Problem } from "../../base/problem.ts";
import { type OutputFile, type Stamp, targetOf } from "../../state/ledger.ts";
import { diskStore, sync } from "../../stores/disk.ts";
import { openStore } from "../../stores/open.ts";
import { sameStamp } from "../../stores/store.ts";
import type { Publisher } from "./sink.ts";

const partialStampOf = ({ partial }: OutputFile): Promise<Stamp | undefined> =>
  diskStore(dirname(partial), "").stat(basename(partial));

async function isTargetAsFound({ folder, name, stamp }: OutputFile): Promise<boolean> {
  return sameStamp(stamp, await (await openStore(folder)).stat(name));
}

function explained<T>(doing: string, file: OutputFile, work: () => Promise<T>): Promise<T> {
  return work().catch((error: unknown) => Promise.reject(cannot(`${doing} ${targetOf(file)}`, error)));
}

/** After a kill: whether the partial file, or what it extends, is no longer what was prepared. */
export function isOutdated(file: OutputFile): Promise<boolean> {
  return explained("read", file, async () => {
    const partial = await partialStampOf(file);
    if (!partial) return false;
    if (!sameStamp(partial, file.partialStamp ?? partial)) return true;
    // An upload may have ended just before the kill.
    const target = await (await openStore(file.folder)).stat(file.name);
    return file.appends && !sameStamp(target, file.stamp) && target?.size !== partial.size;
  });
}

export function filePublisher(file: OutputFile): Publisher {
  return {
    prepare: () =>
      explained("write to", file, async () => {
        await sync(file.partial);
        file.partialStamp = await partialStampOf(file);
        if (file.appends && !(await isTargetAsFound(file)))
          throw new Problem(`${targetOf(file)} changed while this run was appending to it.`);
      }),
    commit: () =>
      explained("write to", file, async () => {
        const store = await openStore(file.folder);
        if (file.items === 0 && file.series?.appends) {
          await rm(file.partial, { force: true });
          if (file.stamp) await store.remove(file.name);
        }
        // A file that has been moved has no partial left.
        else if (await partialStampOf(file)) await store.moveIn(file.name, file.partial);
        file.stamp = await store.stat(file.name);
        return [];
      }),
  };
}

/** Leaves a file that someone has changed since it was published. */
export function removeBatch(file: OutputFile): Promise<void> {
  return explained("remove the outdated batch", file, async () => {
    if (file.stamp && (await isTargetAsFound(file))) await (await openStore(file.folder)).remove(file.name);
  });
}
