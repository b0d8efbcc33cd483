// Chooses where a run's tasks are done.
import type { Plan } from "../plan/plan.ts";
import { UsageProblem } from "../base/problem.ts";
import { atMost } from "../base/waiting.ts";
import { httpSchema } from "../engine/options.ts";
import { withDefaults } from "../schema/options.ts";
import { checkBrowser, LocalTransport } from "../transports/local.ts";
import type { Transport } from "../tasks/task.ts";
import type { AttemptSettings } from "./run-attempt.ts";

export const DEFAULT_TASKS = 64;

export interface TransportSettings extends Pick<AttemptSettings, "mode" | "tell" | "shared"> {
  threads?: number | undefined;
  /** A server through which other machines share the work. */
  redis?: string | undefined;
  /** With `redis`: how many tasks this machine takes at a time. */
  tasks?: number | undefined;
  /** Stands between the engine and its workers. */
  intercept?: (transport: Transport) => Transport;
}

export async function openTransport(
  { site, hasImages, http, redact }: Plan,
  stateId: string,
  settings: TransportSettings,
): Promise<Transport> {
  const { redis: url, tasks = DEFAULT_TASKS } = settings;
  if (url === undefined && settings.tasks !== undefined)
    throw new UsageProblem("--tasks has no meaning without --redis.", "http.concurrency limits a crawl's requests.");
  if (settings.mode !== "replay" && tasks > 0) await checkBrowser(site);
  const local = new LocalTransport(site, settings.shared?.pool ?? settings.threads, hasImages, (text) =>
    process.stderr.write(redact(text)),
  );
  if (settings.shared && url === undefined) {
    const inTurn = atMost(withDefaults(httpSchema, http, "concurrency").concurrency);
    // A page in the browser makes no request but through other tasks.
    const run: Transport["run"] = (task, line) =>
      line?.ask ? local.run(task, line) : inTurn(() => local.run(task, line));
    return { run, close: () => local.close() };
  }
  if (url === undefined) return settings.intercept?.(local) ?? local;
  try {
    const { RedisTransport } = await import("../transports/redis/transport.ts");
    return await RedisTransport.connect(site, local, {
      url,
      tasks,
      owner: stateId,
      tell: (message) => settings.tell("notice", message),
    });
  } catch (error) {
    await local.close();
    throw error;
  }
}
