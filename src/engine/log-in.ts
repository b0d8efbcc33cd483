// Makes the requests of one login.
import { Problem } from "../base/problem.ts";
import type { LoginOptions } from "../extract/page-options.ts";
import { buildRequest } from "../extract/request.ts";
import type { Outcome } from "../tasks/task.ts";
import type { WebRequest } from "../values/url.ts";
import type { Fetched, Fetcher } from "./fetcher.ts";

export function askLogin(
  fetcher: Fetcher,
  request: WebRequest,
  step: "form" | "check",
  referer?: string,
): Promise<Fetched> {
  return fetcher.fetch({ request, referer, job: { kind: "login", step } });
}

function refusal(outcome: Outcome, { check, token, submit, json }: LoginOptions): [cause: string, fix?: string] {
  const advice =
    token === undefined
      ? "Check the user name and password, and that check matches the page that a login leads to."
      : "Check the credentials, and that token selects a text in the reply.";
  const hidden =
    !submit && !json && !token && "If the site's form has hidden fields, such as a token, add submit: form.";
  const fix = [advice, outcome.kind === "login" && outcome.clue, hidden].filter(Boolean).join(" ");
  if (outcome.kind === "failure")
    return [400, 401, 403].includes(outcome.status ?? 0) ? [outcome.cause, fix] : [outcome.cause];
  if (outcome.kind !== "login") return [outcome.kind === "skipped" ? outcome.reason : outcome.kind];
  return [token !== undefined && !outcome.token ? "the reply has no token" : `nothing matches ${check}`, fix];
}

/** `landing` is the page that it led to. Throws what stops the run. */
export async function logIn(
  options: LoginOptions,
  place: string,
  fetcher: Fetcher,
): Promise<{ landing: string; token?: string | undefined }> {
  const { url, submit, headers, check, token } = options;
  let last = await (submit === undefined
    ? askLogin(fetcher, buildRequest({ url }, options), "check")
    : askLogin(fetcher, buildRequest({ url }, { headers }), "form"));
  if (last.outcome.kind === "login" && last.outcome.submit)
    last = await askLogin(fetcher, buildRequest(last.outcome.submit, { headers }), "check", last.request.url);
  const { outcome, request } = last;
  if (
    outcome.kind === "login" &&
    (check === undefined || outcome.session === "in") &&
    (token === undefined || outcome.token)
  )
    return { landing: request.url, token: outcome.token };
  const [cause, fix] = refusal(outcome, options);
  throw new Problem(`${place}: The login failed at ${request.url}: ${cause}.`, fix);
}
