// Writes items to a file under its partial name. The run gives it its real one.
import { createWriteStream } from "node:fs";
import { lstat, mkdir, realpath, rm, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import type { Writable } from "node:stream";
import { finished, pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import type { Outgoing, Sink } from "../../databases/sink.ts";
import { encodeText, openingOf } from "../../formats/encoding.ts";
import type { Continuation, Emit, Format, Layout, Writer } from "../../formats/format.ts";
import { openStore, schemeOf } from "../../stores/open.ts";
import { sameStamp } from "../../stores/store.ts";
import { digest } from "../../base/hash.ts";
import { cannot, ifMissing, Problem } from "../../base/problem.ts";
import type { StageContext } from "../stage.ts";
import { copyBase, copyOpen, unpacked } from "./append.ts";
import { type OutputFile, targetOf } from "./ledger.ts";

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
  series: OutputFile["series"],
): Promise<Sink> {
  const file: OutputFile = {
    ...(await locate(target, context.stateFolder)),
    items: 0,
    series,
    appends: plan.append && !series,
  };
  const store = await openStore(file.folder);
  // One check does for all the batches of a folder.
  if (context.ledger.written.at(-1)?.folder !== file.folder) await store.check();
  file.stamp = await store.stat(file.name);
  const earlier = context.ledger.published.find((other) => targetOf(other) === targetOf(file));
  if (earlier && file.appends && !sameStamp(earlier.stamp, file.stamp)) {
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
    const existing = unpacked(store.read(file.name), isPacked);
    file.base = await (
      earlier?.base ? copyBase(existing, emit, earlier.base) : copyOpen(existing, emit, plan.format, plan.layout)
    ).catch(async (error: unknown) => {
      disk.destroy();
      await closed.catch(() => rm(file.partial, { force: true }));
      throw error instanceof Problem
        ? new Problem(
            `Cannot append to ${target}: ${error.message}.`,
            error.fix ?? "Mend it, move it away, or replace it with append: false or -O.",
          )
        : cannot(`append to ${target}`, error);
    });
  }
  const writer = await openWriter(emit, plan, file.base);
  context.ledger.written.push(file);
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

/** Appending in batches goes on from the last file that is there. */
async function firstNumber(plan: FilePlan, series: string, context: StageContext): Promise<number> {
  const earlier = context.ledger.published.find((file) => file.series?.name === series);
  if (!plan.append || earlier) return earlier?.series?.number ?? 1;
  for (let number = 1; ; number++) {
    const { folder, name } = await locate(await plan.pathFor(number), context.stateFolder);
    if (!(await (await openStore(folder)).stat(name))) return number;
  }
}

export async function openFileSink(plan: FilePlan, context: StageContext): Promise<Sink> {
  const { batch: size } = plan;
  if (size === undefined) return openFile(await plan.pathFor(0), plan, context, undefined);
  const name = await plan.pathFor(0);
  let number = await firstNumber(plan, name, context);
  const openNext = async (): Promise<Sink> =>
    openFile(await plan.pathFor(number), plan, context, { name, number: number++, appends: plan.append });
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
