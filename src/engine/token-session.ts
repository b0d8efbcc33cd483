// A login that lives in a token. A 401 renews it, once for all the requests that were refused.
import { setTimeout as sleep } from "node:timers/promises";
import type { Host } from "../politeness/host.ts";
import { failure } from "../tasks/task.ts";
import type { Fetched, Fetcher } from "./fetcher.ts";
import type { Scope } from "./scope.ts";
import type { FetchRequest } from "./task-builder.ts";

const HEAD_START_MS = 2000;

export interface TokenSessionParts {
  fetcher: Fetcher;
  scope: Scope;
  /** Gets a new token, and hands it to whatever builds requests. */
  renew: () => Promise<void>;
  onRenewed: () => void;
}

export class TokenSession {
  /** While set, no page is begun. */
  renewal: Promise<void> | undefined;
  private readonly parts: TokenSessionParts;
  /** How many tokens there have been. */
  private issued = 0;

  constructor(parts: TokenSessionParts) {
    this.parts = parts;
  }

  async logIn(): Promise<void> {
    await this.parts.renew();
    this.issued++;
  }

  async fetch(wanted: FetchRequest, turn?: Host): Promise<Fetched> {
    for (let held = turn; ; held = undefined) {
      while (this.renewal) await this.renewal;
      const { issued } = this;
      const fetched = await this.parts.fetcher.fetch(wanted, held);
      if (!this.isRefused(fetched)) return fetched;
      if (!this.renewal && issued === this.issued) return this.renewFor(wanted);
    }
  }

  /** The request that asks for a new token gets a head start with it, so if it is refused again, no token will do. */
  private async renewFor(wanted: FetchRequest): Promise<Fetched> {
    const login = this.logIn();
    const again = login.then(() => this.parts.fetcher.fetch(wanted));
    this.renewal = login.then(async () => {
      await Promise.race([again.catch(() => undefined), sleep(HEAD_START_MS, undefined, { ref: false })]);
      this.renewal = undefined;
      this.parts.onRenewed();
    });
    const [fetched] = await Promise.all([again, this.renewal]);
    return this.isRefused(fetched)
      ? { ...fetched, outcome: { ...failure("HTTP 401 Unauthorized, also with a new token"), status: 401 } }
      : fetched;
  }

  private isRefused({ outcome, request }: Fetched): boolean {
    return outcome.status === 401 && this.parts.scope.trusts(new URL(request.url).hostname);
  }
}
