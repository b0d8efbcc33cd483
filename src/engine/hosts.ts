// One crawl's view of the hosts that it shares with others: its own settings for each.
import type { Host } from "../politeness/host.ts";
import type { Politeness } from "../politeness/politeness.ts";
import { type HostSettings, settingsFor } from "./host-settings.ts";
import type { HttpOptions } from "./options.ts";
import type { Scope } from "./scope.ts";

export class Hosts {
  private readonly politeness: Politeness;
  private readonly http: HttpOptions;
  private readonly scope: Scope;
  private readonly settings = new WeakMap<Host, HostSettings>();

  constructor(politeness: Politeness, http: HttpOptions, scope: Scope) {
    this.politeness = politeness;
    this.http = http;
    this.scope = scope;
  }

  /** The host, held to this crawl's limits from now on. */
  get(name: string): Host {
    const host = this.politeness.host(name);
    this.settingsOf(host);
    return host;
  }

  settingsOf(host: Host): HostSettings {
    let settings = this.settings.get(host);
    if (settings) return settings;
    const hostname = host.name.replace(/:\d+$/, "");
    settings = settingsFor(this.http, { host: host.name, hostname }, this.scope.trusts(hostname));
    host.pace.restrict(settings.perHost, settings.delay);
    this.settings.set(host, settings);
    return settings;
  }
}
