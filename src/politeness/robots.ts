// What a robots.txt allows, by RFC 9309.
import { readRobots } from "../http/robots-file.ts";
import { type Failure, failure, type Outcome } from "../tasks/task.ts";
import { MAX_WAIT_MS } from "./pace.ts";

const [KEPT_MS, UNREACHABLE_KEPT_MS] = [86_400_000, 30_000];

export interface Rules {
  until: number;
  delay: number;
  /** Set if the file could not be had, which forbids everything for now. */
  unreachable?: Failure;
  allows(url: string): boolean;
}

/** The rules of one origin, or the request for them. */
export type HostRobots = Rules | Promise<Rules>;

export function rulesFrom(outcome: Outcome, origin: string, token: string): Rules {
  const text = outcome.kind === "robots" ? outcome.text : "";
  if (outcome.kind === "failure" && (outcome.failureKind !== "lasting" || (outcome.status ?? 0) >= 500)) {
    const cause =
      outcome.failureKind === "silent"
        ? outcome.cause
        : `robots.txt could not be read (${outcome.cause}), so nothing on this host may be fetched`;
    return {
      until: performance.now() + UNREACHABLE_KEPT_MS,
      delay: 0,
      unreachable: failure(cause, "transient", outcome.fix),
      allows: () => false,
    };
  }
  const { delay, allows } = readRobots(origin, text, token);
  return { until: performance.now() + KEPT_MS, delay: Math.min(Math.max(delay, 0) * 1000, MAX_WAIT_MS), allows };
}
