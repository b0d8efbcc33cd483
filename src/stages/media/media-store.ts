// One stage's store: what it holds already, what must be fetched, and under which path each file goes.
import { createHash, randomUUID } from "node:crypto";
import { createWriteStream } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { foldName } from "../../base/files.ts";
import { withHash } from "../../stores/safe-path.ts";
import type { Store } from "../../stores/store.ts";
import { Problem } from "../../base/problem.ts";
import { hex } from "../../base/hash.ts";
import { failure, type FileResult, type ImageJob, isGone, type Outcome, type Picture } from "../../tasks/task.ts";
import type { StageContext } from "../stage.ts";

/** What the index keeps of a stored file. */
export interface StoredFile {
  path: string;
  md5: string;
  size: number;
  ext: string;
  name?: string | undefined;
  status: "downloaded" | "uptodate";
  width?: number;
  height?: number;
  /** The thumbnails' ending, and the settings that they and the image were made with. */
  thumbExt?: string | undefined;
  recipe?: string;
  format?: string | undefined;
}

export interface LeftOut {
  reason: string;
  fix?: string | undefined;
  /** It failed in a way that passes, and so counts against `expect.failed`. */
  isRetryable: boolean;
  /** It does not exist or is not wanted, so no item waits for it. */
  isFinal: boolean;
}

export interface MediaRequest {
  url: string;
  referer: string;
  pathFor(file: Pick<StoredFile, "md5" | "ext" | "name">): Promise<string>;
}

export interface MediaStoreSettings {
  /** Tells this store's entries in the index from those of others. */
  name: string;
  location: string;
  drafts: string;
  expires: number;
  /** Paths are made of the URL's hash, so a file that is there is this URL's. */
  hasDefaultPaths: boolean;
  image?: ImageJob | undefined;
  maxSize?: number | undefined;
}

const [MOST_ALIASES, MOST_WEB_PAGES] = [2, 2000];
const BLOCK_PAGE = failure("the same web page as other URLs give, not a file", "transient");

export function thumbPath({ path, ext, thumbExt = ext }: StoredFile, name: string): string {
  return `thumbs/${name}/${path.replace(/^full\//, "")}${thumbExt === ext ? "" : `.${thumbExt}`}`;
}

function leftOutBy(outcome: Outcome): LeftOut {
  if (outcome.kind === "failure")
    return {
      reason: outcome.cause,
      fix: outcome.fix,
      isRetryable: outcome.failureKind !== "lasting",
      isFinal: isGone(outcome),
    };
  return { reason: outcome.kind === "skipped" ? outcome.reason : outcome.kind, isRetryable: false, isFinal: true };
}

export class MediaStore {
  private readonly store: Store;
  private readonly settings: MediaStoreSettings;
  private readonly context: StageContext;
  private readonly recipe: string;
  /** Requests for one URL take turns, so that the second finds what the first fetched. */
  private readonly turns = new Map<string, Promise<unknown>>();
  /** By checksum, the first URLs that gave each. */
  private readonly webPages = new Map<string, string[]>();
  private readonly blockPages = new Set<string>();

  constructor(store: Store, settings: MediaStoreSettings, context: StageContext) {
    this.store = store;
    this.settings = settings;
    this.context = context;
    this.recipe = JSON.stringify([settings.image?.thumbs, settings.image?.quality]);
  }

  keyOf(url: string): string {
    return `${this.settings.name} ${url.length > 300 ? hex("sha1", url) : url}`;
  }

  obtain(request: MediaRequest): Promise<StoredFile | LeftOut> {
    const key = this.keyOf(request.url);
    const result = (this.turns.get(key) ?? Promise.resolve()).then(
      async () => (await this.reuse(key, request)) ?? this.download(key, request),
    );
    this.turns.set(key, result);
    return result.finally(() => this.turns.get(key) === result && this.turns.delete(key));
  }

  private async reuse(key: string, request: MediaRequest): Promise<StoredFile | LeftOut | undefined> {
    const { image, expires } = this.settings;
    const found = this.context.mediaIndex.get(key);
    const known = found?.value as StoredFile | LeftOut | undefined;
    if (!found || !known || "reason" in known) return found?.isThisRun ? known : undefined;
    const stamp = await this.store.stat(known.path);
    if (
      stamp?.size !== known.size ||
      known.format !== image?.format ||
      (!found.isThisRun && Date.now() - stamp.modified >= expires)
    )
      return undefined;
    if (image && ((known.width ?? 0) < image.minWidth || (known.height ?? 0) < image.minHeight))
      return { reason: "too small", isRetryable: false, isFinal: true };
    const stored: StoredFile = {
      ...known,
      status: found.isThisRun ? known.status : "uptodate",
      path: await this.claim(await request.pathFor(known), key, known.md5),
    };
    const needsCopy = stored.path !== known.path && (await this.store.stat(stored.path))?.size !== known.size;
    if (needsCopy) {
      const draft = join(this.settings.drafts, randomUUID());
      await pipeline(this.store.read(known.path), createWriteStream(draft));
      await this.store.moveIn(stored.path, draft);
    }
    const thumbs = await Promise.all(
      Object.keys(image?.thumbs ?? {}).map((name) => this.store.stat(thumbPath(stored, name))),
    );
    if (image && thumbs.length > 0 && (needsCopy || known.recipe !== this.recipe || thumbs.includes(undefined))) {
      const outcome = await this.context.fetch({
        request: { url: `data:;base64,${(await buffer(this.store.read(stored.path))).toString("base64")}` },
        job: image,
      });
      if (outcome.kind !== "image") return undefined;
      await this.writeThumbs(stored, outcome.thumbs);
    }
    return this.note(key, { ...stored, recipe: this.recipe }, stamp.modified);
  }

  private async download(key: string, request: MediaRequest): Promise<StoredFile | LeftOut> {
    const { image, drafts, maxSize } = this.settings;
    const spool = join(drafts, randomUUID());
    const fetched = await this.context.fetch({
      request: { url: request.url },
      referer: request.referer,
      job: image ?? { kind: "file", spool, asked: request.url },
      maxSize,
    });
    const outcome = fetched.kind === "file" && this.isBlockPage(key, fetched) ? BLOCK_PAGE : fetched;
    if (outcome.kind !== "image" && outcome.kind !== "file") {
      if (!image) await rm(spool, { force: true });
      const leftOut = leftOutBy(outcome);
      this.context.mediaIndex.set(key, leftOut, 0);
      return leftOut;
    }
    const file =
      outcome.kind === "file"
        ? { md5: outcome.md5, size: outcome.size, ext: outcome.ext, name: outcome.name }
        : { md5: hex("md5", outcome.bytes), size: outcome.bytes.length, ext: outcome.ext, name: outcome.name };
    const stored: StoredFile = {
      ...file,
      status: "downloaded",
      path: await this.claim(await request.pathFor(file), key, file.md5),
    };
    if (outcome.kind === "file") await this.store.moveIn(stored.path, spool);
    else {
      Object.assign(stored, {
        width: outcome.width,
        height: outcome.height,
        recipe: this.recipe,
        format: image?.format,
      });
      await Promise.all([this.store.write(stored.path, outcome.bytes), this.writeThumbs(stored, outcome.thumbs)]);
    }
    return this.note(key, stored, Date.now());
  }

  /** Whether it is a web page that other URLs have given too. Their items have passed already, so the run stops to take them again. */
  private isBlockPage(key: string, { ext, name, md5 }: FileResult): boolean {
    if (ext !== "html" || name !== undefined) return false;
    const { mediaIndex } = this.context;
    if (mediaIndex.get(this.keyOf(md5))?.isThisRun) return true;
    if (this.webPages.size >= MOST_WEB_PAGES) this.webPages.clear();
    const keys = this.webPages.getOrInsert(md5, []);
    if (keys.length < MOST_ALIASES) {
      keys.push(key);
      return false;
    }
    this.blockPages.add(md5);
    for (const other of [...keys, key, this.keyOf(md5)]) mediaIndex.set(other, leftOutBy(BLOCK_PAGE), 0);
    this.context.fail(
      new Problem(
        "Several downloads gave the same web page, and items have been given it as their file.",
        "The same command goes on without those files, and runcrawl retry fetches them again.",
      ),
    );
    return true;
  }

  private async writeThumbs(stored: StoredFile, thumbs: Record<string, Picture>): Promise<void> {
    stored.thumbExt = Object.values(thumbs)[0]?.ext;
    await Promise.all(
      Object.entries(thumbs).map(([name, { bytes }]) => this.store.write(thumbPath(stored, name), bytes)),
    );
  }

  private note(key: string, stored: StoredFile, storedAt: number): StoredFile {
    // It may have turned out to be one while it was being stored.
    if (!this.blockPages.has(stored.md5))
      this.context.mediaIndex.set(key, stored, Math.ceil(storedAt + this.settings.expires));
    return stored;
  }

  /** Two different files never share a path, not even on a disk that ignores letter case. */
  private async claim(path: string, key: string, md5: string): Promise<string> {
    const { mediaIndex } = this.context;
    const name = `${this.settings.location} ${foldName(path)}`;
    // The index may have been lost, or another crawl may share the store.
    const isForeign =
      !mediaIndex.ownerOf(name) && !this.settings.hasDefaultPaths && ![undefined, md5].includes(await this.md5Of(path));
    const [owner = key, ownersMd5] = mediaIndex.ownerOf(name) ?? [];
    if (isForeign || (owner !== key && ownersMd5 !== md5)) return this.claim(withHash(path, key), key, md5);
    if (owner === key) mediaIndex.claim(name, key, md5);
    return path;
  }

  private async md5Of(path: string): Promise<string | undefined> {
    if (!(await this.store.stat(path))) return undefined;
    const hash = createHash("md5");
    for await (const chunk of this.store.read(path)) hash.update(chunk);
    return hash.digest("hex");
  }
}
