// Fetches something for a browser, which wants the reply as it came, whatever its status.
import { send } from "../http/cache.ts";
import { headerOf, type HttpRequest, type Reply } from "../http/messages.ts";
import { attempt } from "./attempt.ts";
import { NOT_TEXT } from "./page-result.ts";
import type { Outcome } from "./task.ts";

export async function fetchResource(request: HttpRequest, isPage: boolean, signal: AbortSignal): Promise<Outcome> {
  let reply: Reply | undefined;
  const outcome = await attempt(
    request.url,
    async () =>
      (reply = await send(request, (head) => !isPage || !NOT_TEXT.test(headerOf(head, "content-type") ?? ""), signal)),
    () => ({ kind: "resource" }),
  );
  return {
    ...outcome,
    raw: reply && { status: reply.status, headers: reply.headers, body: reply.body.toString("base64") },
  };
}
