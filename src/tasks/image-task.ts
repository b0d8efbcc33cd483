// Gets an image's bytes, from its server or out of a data: URL.
import { send } from "../http/cache.ts";
import { HttpProblem, type HttpRequest, isSuccess, type Reply } from "../http/messages.ts";
import { attempt } from "./attempt.ts";
import { processImage } from "./image.ts";
import type { ImageJob, Outcome } from "./task.ts";

async function decodeDataUrl(url: string): Promise<Reply> {
  const response = await fetch(url).catch(() => {
    throw new HttpProblem("a damaged data: URL");
  });
  return { status: 200, headers: {}, body: Buffer.from(await response.arrayBuffer()), latency: 0 };
}

export function fetchImage(request: HttpRequest, job: ImageJob, signal: AbortSignal): Promise<Outcome> {
  const download = (): Promise<Reply> =>
    request.url.startsWith("data:") ? decodeDataUrl(request.url) : send(request, isSuccess, signal);
  return attempt(request.url, download, (reply) => processImage(reply, job));
}
