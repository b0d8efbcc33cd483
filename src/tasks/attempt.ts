// What every kind of task does with a reply before it reads the body.
import { merged } from "../base/merged.ts";
import { nodeHttp } from "../base/lazy.ts";
import { headerOf, HttpProblem, isSuccess, redirectOf, type Reply } from "../http/messages.ts";
import { MachineProblem, messageOf, Problem } from "../base/problem.ts";
import { toList } from "../values/value.ts";
import { failure, type Outcome, type Receipt, type Result } from "./task.ts";

function isRetryable(status: number): boolean {
  return status === 408 || status === 425 || status === 429 || (status >= 500 && status !== 501 && status !== 505);
}

/** APIs count their pages in a range too, of some other unit. */
function isWhole(reply: Reply): boolean {
  const [, first, last, total] = /^bytes (\d+)-(\d+)\/(\d+)/.exec(headerOf(reply, "content-range") ?? "") ?? [];
  return total === undefined || (first === "0" && Number(last) + 1 >= Number(total));
}

export function resultOfError(error: unknown): Result {
  if (error instanceof MachineProblem) return { kind: "halt", cause: error.message, fix: error.fix };
  if (error instanceof Problem)
    return failure(error.message, error instanceof HttpProblem ? error.failureKind : "lasting", error.fix);
  // Whatever a page does to us, it costs only that page.
  return failure(`it could not be read: ${messageOf(error)}`);
}

/** Never throws. `read` sees only a successful reply. */
export async function attempt(
  url: string,
  fetch: () => Promise<Reply>,
  read: (reply: Reply) => Result | Promise<Result>,
): Promise<Outcome> {
  let receipt: Receipt = {};
  try {
    const reply = await fetch();
    const { status, latency, cached, headers, body } = reply;
    const cookies =
      headers["set-cookie"] === undefined
        ? undefined
        : toList(headers["set-cookie"]).map((line): [string, string] => [url, line]);
    receipt = { status, latency, cached, size: body.length, cookies, retryAfter: headerOf(reply, "retry-after") };
    const location = redirectOf(reply, url);
    if (location !== undefined) return { ...receipt, kind: "redirect", location };
    if (!isSuccess(reply))
      return merged(
        receipt,
        failure(
          `HTTP ${status} ${nodeHttp().STATUS_CODES[status] ?? ""}`.trim(),
          isRetryable(status) ? "transient" : "lasting",
        ),
      );
    if (status === 206 && !isWhole(reply)) return { ...receipt, ...failure("the server sent only a part (HTTP 206)") };
    const result: Outcome = await read(reply);
    return Object.assign(result, receipt, result.cookies && { cookies: [...(cookies ?? []), ...result.cookies] });
  } catch (error) {
    return { ...receipt, ...resultOfError(error) };
  }
}
