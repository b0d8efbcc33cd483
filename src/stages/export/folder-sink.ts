// A folder of Markdown files as an export. They gather in a hidden folder inside it, and move into place when the run is
// published. A list beside them says which files are ours, so that no other is ever replaced or removed.
import { existsSync, lstatSync, mkdirSync, readFileSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { foldName, replaceFile } from "../../base/files.ts";
import { digest } from "../../base/hash.ts";
import { once } from "../../base/lazy.ts";
import { cannot, Problem } from "../../base/problem.ts";
import { sync } from "../../stores/disk.ts";
import { lock } from "../../stores/lock.ts";
import { withHash } from "../../stores/safe-path.ts";
import { tally } from "../../values/tally.ts";
import { isWebUrl } from "../../values/url.ts";
import { toText } from "../../values/value.ts";
import type { PublishContext, StageContext } from "../stage.ts";
import { contentOf, pathFor } from "./markdown-file.ts";
import type { Publisher, Sink } from "./sink.ts";

export interface FolderPlan {
  name: string;
  folder: string;
  /** Keeps the files of earlier runs. */
  append: boolean;
  /** `text` says nothing that the Markdown does not. */
  omitsText: boolean;
}

/** By path: the URL that a file stands for, a digest of what was written, and the key of its page. */
type Files = Map<string, [url: string, digest: string, source?: string | undefined]>;

const LIST_FORMAT = 1;
const SYNCS_AT_ONCE = 64;

function placesOf({ folder }: FolderPlan, crawl: string): Record<"list" | "partial" | "newList", string> {
  const partial = join(folder, `.${crawl}.partial`);
  return { list: join(folder, `.${crawl}.files.json`), partial, newList: join(partial, ".files.json") };
}

function readList(path: string): Files {
  if (!existsSync(path)) return new Map();
  const { format, files } = JSON.parse(readFileSync(path, "utf8")) as {
    format: number;
    files: Record<string, [string, string]>;
  };
  if (format !== LIST_FORMAT) throw new Problem(`${path} is from a newer runcrawl.`);
  return new Map(Object.entries(files).filter(([name]) => !name.split(/[/\\]/).includes("..")));
}

const lockOf = (folder: string): [path: string, target: string] => [join(folder, ".runcrawl.lock"), folder];

/** Whether the name is taken, or cannot be had because a folder on the way to it is a file. */
function isTaken(path: string): boolean {
  try {
    return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  } catch {
    return true;
  }
}

export async function openFolderSink(plan: FolderPlan, context: StageContext): Promise<Sink> {
  const { folder } = plan;
  const { list, partial, newList } = placesOf(plan, context.run.crawl);
  mkdirSync(folder, { recursive: true });
  context.onEnd(lock(...lockOf(folder)));
  rmSync(partial, { recursive: true, force: true });
  mkdirSync(partial);
  const earlier = readList(list);
  const earlierPaths = new Map(Array.from(earlier, ([path, [url]]) => [url, path]));
  const files: Files = new Map(plan.append ? earlier : []);
  // On some systems, names that differ only in case are one file.
  const isNew = (path: string): boolean => context.keys.add(`${context.index} ${foldName(path)}`);
  const isFree = (path: string, url: string): boolean => {
    const [owner] = earlier.get(path) ?? [];
    return (owner === undefined ? !isTaken(join(folder, path)) : owner === url || !plan.append) && isNew(path);
  };
  const choosePath = (url: URL): string => {
    const [usual, known] = [pathFor(url), earlierPaths.get(url.href)];
    if (known !== undefined && plan.append && isNew(known)) return known;
    if (isFree(usual, url.href)) return usual;
    tally(context.figures.notes, "its file's name was taken, so it got a longer one", url.href);
    for (let count = 0; ; count++) {
      const path = withHash(
        count < 3 ? usual : usual.replaceAll("/", "-").slice(-100),
        `${url.href} ${count && digest(url.href + files.size)} ${count}`,
      );
      if (isFree(path, url.href)) return path;
    }
  };
  // A page that could not be read, or reached, is not gone.
  const keepMissed = (): void => {
    const mayHaveMissed = once(() => context.missedPages([]));
    const urls = new Set(files.values().map(([url]) => url));
    for (const [path, file] of earlier) {
      const [url, , source = ""] = file;
      if (!urls.has(url) && isNew(path) && mayHaveMissed()(source, "", url)) files.set(path, file);
    }
  };
  context.ledger.written.tables.push(plan.name);
  return {
    async write(batch) {
      for (const { item, url: pageUrl, source } of batch) {
        const own = URL.parse(toText(item.url));
        const url = isWebUrl(own) ? own : new URL(pageUrl);
        const { text: _, ...withoutText } = item;
        const [path, content] = [choosePath(url), contentOf(plan.omitsText ? withoutText : item)];
        mkdirSync(dirname(join(partial, path)), { recursive: true });
        writeFileSync(join(partial, path), content);
        files.set(path, [url.href, digest(content), source]);
      }
      await nextTurn();
    },
    async close() {
      if (!context.signal.aborted) keepMissed();
      writeFileSync(newList, JSON.stringify({ format: LIST_FORMAT, files: Object.fromEntries(files) }));
    },
  };
}

/** Leaves a file that someone has edited, and a folder that has anything else in it. */
function removeOurs(folder: string, path: string, written: string): void {
  const file = join(folder, path);
  if (!existsSync(file) || digest(readFileSync(file, "utf8")) !== written) return;
  rmSync(file);
  try {
    for (let above = dirname(path); above !== "."; above = dirname(above)) rmdirSync(join(folder, above));
  } catch {
    // It is not empty.
  }
}

export function folderPublisher(plan: FolderPlan, { run }: PublishContext): Publisher {
  const { folder } = plan;
  const { list, partial, newList } = placesOf(plan, run.crawl);
  const waiting = (): string[] => [...readList(newList).keys()].filter((path) => existsSync(join(partial, path)));
  const explained = <T>(work: () => Promise<T>): Promise<T> =>
    work().catch((error: unknown) => Promise.reject(cannot(`write to ${folder}`, error)));
  return {
    lock: lockOf(folder),
    prepare: () =>
      explained(async () => {
        for (const paths = [...waiting(), ".files.json"]; paths.length > 0;)
          await Promise.all(paths.splice(-SYNCS_AT_ONCE).map((path) => sync(join(partial, path))));
      }),
    commit: () =>
      explained(async () => {
        // Until the new list takes the old one's place, all of this can be done again.
        if (existsSync(newList)) {
          const files = readList(newList);
          for (const [path, [, written]] of readList(list)) if (!files.has(path)) removeOurs(folder, path, written);
          for (const path of waiting()) {
            mkdirSync(dirname(join(folder, path)), { recursive: true });
            replaceFile(join(partial, path), join(folder, path));
          }
          replaceFile(newList, list);
          await sync(folder, true);
        }
        rmSync(partial, { recursive: true, force: true });
        return [];
      }),
  };
}
