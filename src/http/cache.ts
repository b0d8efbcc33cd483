// Stored replies for `--cache`, `--offline` and `test`: a file each, of one line of JSON and then the body.
import { randomUUID } from "node:crypto";
import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { replaceFile } from "../base/files.ts";
import { digest, hex } from "../base/hash.ts";
import { cannot, ifMissing, MachineProblem } from "../base/problem.ts";
import { urlIdentity, type WebRequest, withoutCacheBusters } from "../values/url.ts";
import { toList } from "../values/value.ts";
import { exchange } from "./exchange.ts";
import { type Head, headerOf, HttpProblem, type HttpRequest, type Reply } from "./messages.ts";

export const CACHE_FORMAT = 1;
const FRESH_MS = 86_400_000;

export interface Stored extends Head {
  request: Omit<WebRequest, "headers">;
  storedAt: number;
  /** Absent where only the few headers that say how to read the body were kept. */
  hasAllHeaders?: boolean;
  body: Buffer;
}

function fileOf(folder: string, { url, method = "GET", body = "", occasion }: WebRequest): string {
  const address = occasion === undefined ? urlIdentity(url) : `${withoutCacheBusters(url)} ${occasion}`;
  return join(folder, `${hex("sha1", `${method} ${address} ${digest(body)}`)}.reply`);
}

/** A file that is damaged, or of another format, is as good as none. */
async function readStored(file: string): Promise<Stored | undefined> {
  const bytes = await readFile(file).catch(ifMissing);
  const split = bytes?.indexOf(10) ?? -1;
  if (!bytes || !bytes.toString("latin1", 0, split).startsWith(`{"format":${CACHE_FORMAT},`)) return undefined;
  const { length, ...head } = JSON.parse(bytes.toString("utf8", 0, split)) as Stored & { length: number };
  return length === bytes.length - split - 1 ? { ...head, body: bytes.subarray(split + 1) } : undefined;
}

/** Cookies would be secrets at rest, and stale when they came back, so only those that the crawl reads are kept. */
function withoutCookies({ "set-cookie": lines, ...others }: Head["headers"], read: string[] = []): Head["headers"] {
  const kept = toList(lines).filter((line) => read.some((name) => line.startsWith(`${name}=`)));
  return kept.length > 0 ? { ...others, "set-cookie": kept } : others;
}

export async function store(
  folder: string,
  { request: { url, method, body: sent, occasion }, status, headers, storedAt, body }: Stored,
): Promise<void> {
  const request = { url, method, body: sent, occasion };
  const head = JSON.stringify({
    format: CACHE_FORMAT,
    request,
    status,
    headers,
    hasAllHeaders: true,
    storedAt,
    length: body.length,
  });
  const draft = join(folder, `${randomUUID()}.draft`);
  await mkdir(folder, { recursive: true });
  await writeFile(draft, Buffer.concat([Buffer.from(`${head}\n`), body]));
  replaceFile(draft, fileOf(folder, request));
}

export async function listStored(folder: string): Promise<Stored[]> {
  const names = (await readdir(folder).catch(ifMissing)) ?? [];
  const all = await Promise.all(
    names.filter((name) => name.endsWith(".reply")).map((name) => readStored(join(folder, name))),
  );
  return all.filter((stored) => stored !== undefined);
}

export function validatorsOf(stored: Head): Record<string, string> {
  const [etag, modified] = [headerOf(stored, "etag"), headerOf(stored, "last-modified")];
  return { ...(etag && { "if-none-match": etag }), ...(modified && { "if-modified-since": modified }) };
}

/** A server's own expiry counts only if it lets us ask cheaply: most dynamic pages forbid caching out of habit. */
function isFresh(stored: Stored): boolean {
  const control = Object.keys(validatorsOf(stored)).length > 0 ? (headerOf(stored, "cache-control") ?? "") : "";
  const seconds = /no-cache|no-store/.test(control) ? "0" : /\bmax-age=(\d+)/.exec(control)?.[1];
  return Date.now() - stored.storedAt < (seconds === undefined ? FRESH_MS : Number(seconds) * 1000);
}

/** `exchange`, through the cache if the request names one. */
export async function send(request: HttpRequest, want: (head: Head) => boolean, signal?: AbortSignal): Promise<Reply> {
  if (!request.cache) return exchange(request, want, signal);
  const { folder, mode, reads } = request.cache;
  const failed = (error: unknown): never => {
    throw new MachineProblem(cannot(`use the cache in ${folder}`, error).message);
  };
  const find = (wanted: WebRequest): Promise<Stored | undefined> => readStored(fileOf(folder, wanted)).catch(failed);
  let found = mode === "refresh" ? undefined : await find(request);
  // What release 1 stored has no occasions.
  if (mode === "offline" && request.occasion !== undefined) found ??= await find({ ...request, occasion: undefined });
  const stored = reads?.headers && !found?.hasAllHeaders ? undefined : found;
  if (stored && (mode === "offline" || isFresh(stored))) return { ...stored, latency: 0, cached: true };
  if (mode === "offline") throw new HttpProblem("not in the cache");
  let reply = await exchange(
    { ...request, headers: { ...request.headers, ...(stored && validatorsOf(stored)) } },
    want,
    signal,
  );
  if (stored && reply.status === 304)
    reply = { ...reply, status: stored.status, body: stored.body, headers: { ...stored.headers, ...reply.headers } };
  if (reply.status < 400 || reply.status === 404 || reply.status === 410)
    await store(folder, {
      ...reply,
      headers: withoutCookies(reply.headers, reads?.cookies),
      request,
      storedAt: Date.now(),
    }).catch(failed);
  return reply;
}
