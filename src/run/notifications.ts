// Tells the crawl's webhooks how a run has ended. A message is queued in the commit that ends the run, and removed once sent.
import { setTimeout as sleep } from "node:timers/promises";
import { getProxyForUrl } from "proxy-from-env";
import { version } from "../../package.json";
import { digest } from "../base/hash.ts";
import { messageOf } from "../base/problem.ts";
import { headerOf, isSuccess } from "../http/messages.ts";
import type { RunEvent, Webhook } from "../plan/plan-notify.ts";
import type { Plan } from "../plan/plan.ts";
import { backOff, readRetryAfter } from "../politeness/pace.ts";
import type { Database } from "../state/database.ts";
import { lastRecord } from "../state/run-state.ts";
import type { Item } from "../values/value.ts";
import { notificationText } from "./notification-text.ts";
import type { Report } from "./report.ts";

const [TRIES, TIMEOUT_MS, LONGEST_WAIT_MS] = [3, 10_000, 30_000];
/** For a webhook that stays away. */
const MOST_QUEUED = 20;

/** The state holds no webhook's URL. */
const nameOf = ({ url, on }: Webhook): string => digest(`${url} ${on.join()}`);

export function queueNotifications(database: Database, { webhooks }: Plan, report: Report): void {
  if (webhooks.length === 0) return;
  const events: RunEvent[] = report.outcome === "finished" ? [] : ["failed"];
  const items = report.stages.findLast(({ output }) => output)?.output?.items ?? report.items.kept;
  const record = lastRecord(database);
  // A `retry` or `replay` that adds nothing is no news.
  const earlier = record.notified;
  const nameOfChange = (change: object): string => digest(JSON.stringify(change)).slice(0, 8);
  if (report.outcome === "finished" && earlier?.items !== items) {
    events.push("finished", ...(items > 0 ? (["items"] as const) : []));
    record.notified = {
      items,
      changes: report.stages.flatMap(({ changes }) => changes?.examples.map(nameOfChange) ?? []),
    };
  }
  const text = notificationText(report, earlier && ((change) => earlier.changes.includes(nameOfChange(change))));
  const json = JSON.stringify({ text, report });
  for (const webhook of webhooks.filter(({ on }) => on.some((event) => events.includes(event))))
    database.prepare("INSERT INTO notifications VALUES (NULL, ?, ?)").run(nameOf(webhook), json);
  const kept = MOST_QUEUED * webhooks.length;
  database
    .prepare("DELETE FROM notifications WHERE id NOT IN (SELECT id FROM notifications ORDER BY id DESC LIMIT ?)")
    .run(kept);
}

/** Gives why it did not arrive, if it did not. */
async function post(
  url: URL,
  body: string,
  signal: AbortSignal | undefined,
): Promise<{ cause: string; isLasting: boolean } | undefined> {
  const { exchange } = await import("../http/exchange.ts");
  const headers: Record<string, string> = { "content-type": "application/json", "user-agent": `runcrawl/${version}` };
  if (url.username) headers.authorization = `Basic ${btoa(unescape(`${url.username}:${url.password}`))}`;
  const request = { url: url.href, method: "POST", headers, body, proxy: getProxyForUrl(url.href) || undefined };
  for (let tries = 1; ; tries++) {
    let [cause, wait] = ["", backOff(tries)];
    try {
      const limits = { timeout: TIMEOUT_MS, maxSize: Infinity, verifyTls: true, allowPrivate: true };
      const reply = await exchange({ ...request, ...limits }, () => false, signal);
      if (isSuccess(reply)) return undefined;
      cause = `HTTP ${reply.status}`;
      if (reply.status < 500 && reply.status !== 408 && reply.status !== 429) return { cause, isLasting: true };
      wait = readRetryAfter(headerOf(reply, "retry-after")) ?? wait;
    } catch (error) {
      cause = messageOf(error);
    }
    if (tries === TRIES || wait > LONGEST_WAIT_MS) return { cause, isLasting: false };
    await sleep(wait, undefined, { signal });
  }
}

/** Sends what is queued, an earlier run's too. Gives what went wrong, and never throws. */
export async function sendNotifications(
  database: Database,
  plan: Plan,
  signal: AbortSignal | undefined,
): Promise<string[]> {
  const problems: string[] = [];
  for (const [index, webhook] of plan.webhooks.entries()) {
    const failed = `The notification${plan.webhooks.length > 1 ? ` to webhook ${index + 1}` : ""} was not sent`;
    try {
      const queued = database.prepare<[number, string]>(
        "SELECT id, json FROM notifications WHERE webhook = ? ORDER BY id",
      );
      for (const [id, json] of queued.all(nameOf(webhook))) {
        const body = webhook.json && JSON.stringify(await webhook.json(JSON.parse(json) as Item, { crawl: plan.name }));
        const failure = await post(new URL(webhook.url), body ?? json, signal);
        if (failure)
          problems.push(`${failed}: ${failure.cause}.${failure.isLasting ? "" : " The next run tries again."}`);
        if (failure && !failure.isLasting) break;
        database.prepare("DELETE FROM notifications WHERE id = ?").run(id);
        database.commit();
      }
    } catch (error) {
      problems.push(`${failed}: ${messageOf(error)}`);
    }
  }
  return problems.map(plan.redact);
}
