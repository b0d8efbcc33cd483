// A login that lives in a token. A 401 renews it, once for all the requests that were refused.
import type { Host } from "../politeness/host.ts";
import { failure } from "../tasks/task.ts";
import type { Fetched, Fetcher } from "./fetcher.ts";
import type { Scope } from "./scope.ts";
import type { FetchRequest } from "./task-builder.ts";

/** A page that is refused with this many tokens that were made for it is closed to us. */
const MOST_RENEWALS_A_PAGE = 2;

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
  /** How many tokens there have been, and the last of them with which anything was served. */
  private issued = 0;
  private lastServed = 0;

  constructor(parts: TokenSessionParts) {
    this.parts = parts;
  }

  async logIn(): Promise<void> {
    await this.parts.renew();
    this.issued++;
  }

  async fetch(wanted: FetchRequest, turn?: Host): Promise<Fetched> {
    const { fetcher, scope } = this.parts;
    for (let held = turn, renewals = 0; ; held = undefined) {
      while (this.renewal) await this.renewal;
      const { issued } = this;
      const fetched = await fetcher.fetch(wanted, held);
      if (fetched.outcome.status !== 401 || !scope.trusts(new URL(fetched.request.url).hostname)) {
        this.lastServed = Math.max(this.lastServed, issued);
        return fetched;
      }
      if (this.renewal || issued < this.issued) continue;
      // A token that has served others may only have run out.
      if (renewals >= (this.lastServed === issued ? MOST_RENEWALS_A_PAGE : 1))
        return { ...fetched, outcome: { ...failure("HTTP 401 Unauthorized, also with a new token"), status: 401 } };
      renewals++;
      this.renewal = this.logIn().then(() => {
        this.renewal = undefined;
        this.parts.onRenewed();
      });
    }
  }
}
