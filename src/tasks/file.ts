// Streams a download to a spool file, and finds out what it is.
import { createHash } from "node:crypto";
import { createReadStream, createWriteStream } from "node:fs";
import { PassThrough, type Transform } from "node:stream";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import { fileTypeFromFile } from "file-type";
import { exchange } from "../http/exchange.ts";
import { type Head, headerOf, HttpProblem, type HttpRequest, isSuccess, type Reply } from "../http/messages.ts";
import { tooLarge } from "../http/unpack.ts";
import { cannot, MachineProblem, Problem } from "../base/problem.ts";
import { attempt } from "./attempt.ts";
import { nameIn } from "./file-name.ts";
import type { FileJob, Outcome } from "./task.ts";

const ENDINGS_BY_TYPE: Record<string, string> = {
  "text/html": "html",
  "text/plain": "txt",
  "text/csv": "csv",
  "application/json": "json",
};
const SERVER_SCRIPTS = /^(php\d?|aspx?|ashx|jsp|cgi|do|action|cfm)$/;
const WEB_PAGE = /^([sx]?html?|\d+)$/;
const BINARY = /^(pdf|zip|gz|docx?|xlsx?|pptx?|mp[34]|epub|jpe?g|png)$/;
/** Many formats are one of these inside, so a name's own ending says more. */
const CONTAINERS = new Set(["zip", "xml", "cfb"]);

function decoderFor(head: Head, url: string): Transform {
  const coding = headerOf(head, "content-encoding")?.toLowerCase() ?? "";
  // Some servers call a .gz file's own packing a content coding.
  if (/gzip|deflate/.test(coding) && !/\.t?gz(\?|$)/.test(url)) return createUnzip();
  return coding === "br" ? createBrotliDecompress() : new PassThrough();
}

function endingOf(name: string): string | undefined {
  const ending = /\.([a-z\d]{1,8})$/.exec(name.toLowerCase())?.[1];
  return ending !== undefined && !SERVER_SCRIPTS.test(ending) ? ending : undefined;
}

function startOf(file: string): Promise<string> {
  return text(createReadStream(file, { end: 256 * 1024 }));
}

async function identify(
  { spool, asked }: FileJob,
  head: Head,
  url: string,
): Promise<{ ext: string; name?: string | undefined }> {
  const name = nameIn(head);
  const claimed = endingOf(name ?? new URL(url).pathname);
  const sniffed = (await fileTypeFromFile(spool))?.ext;
  const declared = ENDINGS_BY_TYPE[headerOf(head, "content-type")?.split(";", 1)[0]?.trim().toLowerCase() ?? ""];
  const wanted = endingOf(new URL(asked).pathname);
  const start = sniffed || declared !== "html" ? "" : await startOf(spool);
  // Text is often mislabelled as HTML, so for it only its markup or a redirect to some other name tells.
  const isMissed = (ending: string | undefined): boolean =>
    ending !== undefined &&
    !WEB_PAGE.test(ending) &&
    (BINARY.test(ending) || ending !== claimed || /^\s*<(!doctype html|html)/i.test(start));
  const missed = !sniffed && declared === "html" ? [claimed, wanted].find(isMissed) : undefined;
  if (missed) throw new Problem(`a web page, not a .${missed} file`);
  if (url !== asked && /<input[^>]+type=["']?password/i.test(start)) throw new Problem("a login page, not a file");
  return { name, ext: (sniffed && !CONTAINERS.has(sniffed) ? sniffed : (claimed ?? sniffed ?? declared)) ?? "bin" };
}

export function downloadFile(request: HttpRequest, job: FileJob, signal?: AbortSignal): Promise<Outcome> {
  const { spool } = job;
  const hash = createHash("md5");
  let size = 0;
  let input: Transform | undefined;
  let written: Promise<Problem | void> | undefined;
  async function* measure(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    for await (const chunk of chunks) {
      if ((size += chunk.length) > request.maxSize) throw tooLarge(request.maxSize);
      hash.update(chunk);
      yield chunk;
    }
  }
  const open = (decoder: Transform): Transform => {
    written = pipeline(decoder, measure, createWriteStream(spool, { highWaterMark: 1024 ** 2 })).catch(
      (error: unknown) => {
        if (error instanceof Problem) return error;
        return error instanceof Error && "syscall" in error
          ? new MachineProblem(cannot(`write ${spool}`, error).message)
          : new HttpProblem("the reply's packed data is damaged or cut short", "transient");
      },
    );
    return (input = decoder);
  };
  const fetch = async (): Promise<Reply> => {
    if (request.cache?.mode === "offline") throw new HttpProblem("not in the cache, which keeps no files");
    const reply = await exchange(
      request,
      (head) => isSuccess(head) && open(decoderFor(head, request.url)),
      signal,
    ).catch((error: Problem) => error);
    if (reply instanceof Error) input?.destroy(reply);
    else input?.end();
    const problem = await written;
    if (problem) throw problem;
    if (reply instanceof Error) throw reply;
    return reply;
  };
  return attempt(request.url, fetch, async (reply) => ({
    kind: "file",
    md5: hash.digest("hex"),
    size,
    ...(await identify(job, reply, request.url)),
  })).then((outcome) => ({ ...outcome, size }));
}
