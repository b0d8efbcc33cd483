// Writes items to a file under its partial name. The run gives it its real one.
import { createWriteStream } from "node:fs";
import { lstat, mkdir, realpath, rm, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import type { Writable } from "node:stream";
import { finished, pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { encodeText, openingOf } from "../../formats/encoding.ts";
import type { Continuation, Emit, Format, Layout, Writer } from "../../formats/format.ts";
import { type Base, type OutputFile, placeOf } from "../../state/ledger.ts";
import { lock } from "../../stores/lock.ts";
import { openStore, schemeOf } from "../../stores/open.ts";
import { sameStamp } from "../../stores/store.ts";
import { digest } from "../../base/hash.ts";
import { cannot, ifMissing, Problem } from "../../base/problem.ts";
import type { StageContext } from "../stage.ts";
import { copyBase, copyOpen, unpacked } from "./append.ts";
import type { Outgoing, Sink } from "./sink.ts";

export interface FilePlan {
  format: Format;
  layout: Layout;
  append: boolean;
  batch: number | undefined;
  /** The target for a batch's number. */
  pathFor(batch: number): Promise<string>;
}

function emitTo(stream: Writable, { format, layout }: FilePlan): Emit {
  return async (chunk) => {
    const bytes = typeof chunk === "string" ? encodeText(chunk, layout.encoding, format) : chunk;
    if (bytes.length > 0)
      await new Promise<void>((resolve, reject) =>
        stream.write(bytes, (error) => (error ? reject(stream.errored ?? error) : resolve())),
      );
  };
}

async function openWriter(emit: Emit, { format, layout }: FilePlan, from?: Continuation): Promise<Writer> {
  await emit(from ? from.glue : openingOf(layout.encoding));
  return format.open(emit, layout, from);
}

export async function openStreamSink(stream: Writable, plan: FilePlan): Promise<Sink> {
  const writer = await openWriter(emitTo(stream, plan), plan);
  return { write: (batch) => writer.write(batch.map(({ item }) => item)), close: () => writer.end() };
}

async function locate(target: string, stateFolder: string): Promise<Pick<OutputFile, "folder" | "name" | "partial">> {
  const partialName = (name: string): string => name.replace(/(\.[^.]+(\.gz)?)?$/, (ending) => `.partial${ending}`);
  if (schemeOf(target) !== undefined) {
    const name = target.slice(target.lastIndexOf("/") + 1);
    return {
      folder: target.slice(0, -name.length - 1),
      name,
      partial: join(stateFolder, "uploads", digest(target), partialName(name)),
    };
  }
  // Renaming onto a link would replace the link.
  const isLink = (await lstat(target).catch(ifMissing))?.isSymbolicLink();
  const path = isLink ? await realpath(target) : target;
  return { folder: dirname(path), name: basename(path), partial: join(dirname(path), partialName(basename(path))) };
}

async function openFile(
  target: string,
  plan: FilePlan,
  context: StageContext,
  { series, lock: lockFile }: Pick<OutputFile, "series" | "lock">,
): Promise<Sink> {
  const file: OutputFile = {
    ...(await locate(target, context.database.folder)),
    items: 0,
    lock: lockFile,
    series,
    appends: plan.append && !series,
  };
  const store = await openStore(file.folder);
  // One check does for all the batches of a folder.
  if (context.ledger.written.files.at(-1)?.folder !== file.folder) await store.check();
  file.stamp = await store.stat(file.name);
  const earlier = context.ledger.published.find((other) => placeOf(other) === placeOf(file));
  if (earlier && plan.append && !sameStamp(earlier.stamp, file.stamp)) {
    throw new Problem(
      `${target} has changed since this run appended to it, so the run's items cannot be written again without repeating or losing some.`,
      "Export to another file for this once, or start the next run.",
    );
  }
  await mkdir(dirname(file.partial), { recursive: true });
  await rm(file.partial, { force: true });
  const mode = schemeOf(target) === undefined ? (await stat(target).catch(ifMissing))?.mode : undefined;
  const disk = createWriteStream(file.partial, { mode: mode && mode | 0o200 });
  const isPacked = file.name.endsWith(".gz");
  const gzip = isPacked ? createGzip() : undefined;
  const input = gzip ?? disk;
  const closed = gzip ? pipeline(gzip, disk) : finished(disk);
  closed.catch(() => undefined);
  context.defer(() => Promise.resolve(disk.destroy()));
  const emit = emitTo(input, plan);
  if (file.appends && file.stamp?.size && (!earlier || earlier.base)) {
    const existing = (): AsyncIterable<Buffer> => unpacked(store.read(file.name), isPacked);
    const { format, layout } = plan;
    // The columns or the encoding may have changed since the run was first published.
    const copyAgain = (base: Base): Promise<Base> =>
      copyOpen(existing(), () => Promise.resolve(), format, layout).then(() => copyBase(existing(), emit, base));
    file.base = await (earlier?.base ? copyAgain(earlier.base) : copyOpen(existing(), emit, format, layout)).catch(
      async (error: unknown) => {
        disk.destroy();
        await closed.catch(() => rm(file.partial, { force: true }));
        throw error instanceof Problem
          ? new Problem(
              `Cannot append to ${target}: ${error.message}.`,
              error.fix ?? "Mend it, move it away, or replace it with append: false or -O.",
            )
          : cannot(`append to ${target}`, error);
      },
    );
  }
  const writer = await openWriter(emit, plan, file.base);
  context.ledger.written.files.push(file);
  return {
    async write(batch) {
      await writer.write(batch.map(({ item }) => item));
      file.items += batch.length;
    },
    async close() {
      await writer.end();
      input.end();
      await closed;
    },
  };
}

/** Gives the lock's file. It is held until the run has been published. */
async function claim(target: string, context: StageContext): Promise<string> {
  const { folder, name } = await locate(target, context.database.folder);
  // Every crawl of this folder can see a lock beside its state.
  const isLocal = schemeOf(target) === undefined;
  const path = isLocal
    ? join(folder, `.${name}.lock`)
    : join(dirname(context.database.folder), `.${digest(target)}.lock`);
  if (isLocal) await (await openStore(folder)).check();
  context.onEnd(lock(path, target));
  return path;
}

/** Appending goes on after the last batch that any run published, and passes over every file that is there. */
async function* batchNumbers(plan: FilePlan, series: string, context: StageContext): AsyncGenerator<number, never> {
  const { published, nextBatch } = context.ledger;
  const own = published.flatMap((file) => (file.series?.name === series && file.stamp ? file.series.number : []));
  if (plan.append) yield* own.toSorted((a, b) => a - b);
  for (let number = plan.append ? (nextBatch[series] ?? 1) : 1; ; number++) {
    const { folder, name } = await locate(await plan.pathFor(number), context.database.folder);
    if (!plan.append || (!own.includes(number) && !(await (await openStore(folder)).stat(name)))) yield number;
  }
}

export async function openFileSink(plan: FilePlan, context: StageContext): Promise<Sink> {
  const { batch: size } = plan;
  const name = await plan.pathFor(0);
  if (size === undefined) return openFile(name, plan, context, { lock: await claim(name, context) });
  // The batch's number may be part of a folder's name.
  const first = await plan.pathFor(1);
  const lockFile = await claim(dirname(first) === dirname(name) ? name : dirname(name), context);
  const numbers = batchNumbers(plan, name, context);
  const openNext = async (): Promise<Sink> => {
    const { value: number } = await numbers.next();
    return openFile(await plan.pathFor(number), plan, context, {
      lock: lockFile,
      series: { name, number, appends: plan.append },
    });
  };
  let current = await openNext();
  let room = size;
  return {
    async write(batch: Outgoing[]) {
      for (let done = 0; done < batch.length;) {
        if (room === 0) {
          await current.close();
          [current, room] = [await openNext(), size];
        }
        const part = batch.slice(done, done + room);
        await current.write(part);
        done += part.length;
        room -= part.length;
      }
    },
    close: () => current.close(),
  };
}
