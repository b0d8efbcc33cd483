// Fetches each host's robots.txt once, for all the requests and crawls that wait for it.
import type { Host } from "../politeness/host.ts";
import type { Politeness } from "../politeness/politeness.ts";
import { type Rules, rulesFrom } from "../politeness/robots.ts";
import type { Outcome } from "../tasks/task.ts";
import { formatDuration } from "../values/units.ts";
import type { Hosts } from "./hosts.ts";

export interface RobotsLoaderParts {
  politeness: Politeness;
  hosts: Hosts;
  signal: AbortSignal;
  tell: (level: "notice", message: string) => void;
}

export class RobotsLoader {
  private readonly parts: RobotsLoaderParts;
  private readonly fetch: (url: string) => Promise<Outcome>;
  /** What has stopped this crawl's own requests for robots.txt. */
  private readonly ownErrors = new Set<unknown>();

  constructor(parts: RobotsLoaderParts, fetch: (url: string) => Promise<Outcome>) {
    this.parts = parts;
    this.fetch = fetch;
  }

  /** A promise only while they are being fetched. */
  rulesFor(host: Host, url: URL): Rules | Promise<Rules> {
    const { token, route } = this.parts.hosts.settingsOf(host);
    const name = url.protocol + token + route;
    let known = host.robots.get(name);
    if (!known || (!(known instanceof Promise) && known.until <= performance.now()))
      host.robots.set(name, (known = this.load(host, url.origin, name, token)));
    if (!(known instanceof Promise)) return known;
    // The crawl that asked for it may have ended, and this one not.
    return known.catch((error: unknown) => {
      if (this.parts.signal.aborted || this.ownErrors.has(error)) throw error;
      return this.rulesFor(host, url);
    });
  }

  private load(host: Host, origin: string, name: string, token: string): Promise<Rules> {
    const { politeness, tell } = this.parts;
    host.holds++;
    return this.fetch(`${origin}/robots.txt`)
      .then(
        (outcome) => {
          const rules = rulesFrom(outcome, origin, token);
          host.robots.set(name, rules);
          if (rules.delay > host.pace.delay) {
            tell("notice", `${host.name}'s robots.txt asks for ${formatDuration(rules.delay)} between requests.`);
            host.pace.delay = rules.delay;
            if (!outcome.cached) host.pace.rest();
          }
          return rules;
        },
        (error: unknown) => {
          this.ownErrors.add(error);
          host.robots.delete(name);
          throw error;
        },
      )
      .finally(() => {
        host.holds--;
        politeness.wake(host);
      });
  }
}
