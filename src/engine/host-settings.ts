// The `http` options that hold for one host.
import { version } from "../../package.json";
import { headerTable } from "../extract/request.ts";
import { ACCEPT_ENCODING } from "../http/unpack.ts";
import { withDefaults } from "../schema/options.ts";
import { amountOf } from "../values/units.ts";
import { enclosingDomains, isHarmlessHeader } from "../values/url.ts";
import { toList } from "../values/value.ts";
import { type HostOptions, hostSchema, type HttpOptions } from "./options.ts";

export interface HostSettings {
  perHost: number;
  delay: number;
  timeout: number;
  retries: number;
  maxSize: number;
  robots: boolean;
  verifyTls: boolean;
  encoding: string | undefined;
  /** Absent where the environment decides. */
  proxies: string[] | undefined;
  headers: Record<string, string>;
  cookies: [name: string, value: string][];
  /** The name that robots.txt knows us by. */
  token: string;
  /** How the host is reached. What one crawl learns of it holds only for crawls that go the same way. */
  route: string;
}

export function harmlessOnly(headers: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => isHarmlessHeader(name)));
}

export function cookiePairs(cookies: HostOptions["cookies"] = {}): [string, string][] {
  if (typeof cookies !== "string")
    return Object.entries(cookies).map(([name, value]) => [name, String(value).replaceAll(";", "%3B")]);
  return Array.from(cookies.matchAll(/([^=;\s]+)\s*=([^;]*)/g), ([, name = "", value = ""]) => [name, value.trim()]);
}

export function settingsFor(http: HttpOptions, url: Pick<URL, "host" | "hostname">, trusted: boolean): HostSettings {
  const names = new Set([...enclosingDomains(url.hostname).toReversed(), url.host]);
  const overrides = [...names].flatMap((name) =>
    http.hosts && Object.hasOwn(http.hosts, name) ? toList(http.hosts[name]) : [],
  );
  const merged = withDefaults(
    hostSchema,
    Object.assign({}, http, ...overrides) as HostOptions,
    "perHost",
    "delay",
    "timeout",
    "retries",
    "maxSize",
    "robots",
    "verifyTls",
  );
  const general = headerTable(http.headers);
  const { cookie, ...headers }: Record<string, string> = Object.assign(
    { "user-agent": merged.userAgent ?? `runcrawl/${version}`, "accept-encoding": ACCEPT_ENCODING },
    trusted ? general : harmlessOnly(general),
    // What `hosts` says of a host is meant for it, whether or not it is the crawl's own.
    ...overrides.map((override) => headerTable(override.headers)),
  );
  const agent = headers["user-agent"] ?? "";
  return {
    perHost: merged.perHost,
    delay: amountOf(merged.delay),
    timeout: amountOf(merged.timeout),
    retries: merged.retries,
    maxSize: amountOf(merged.maxSize),
    robots: merged.robots,
    verifyTls: merged.verifyTls,
    encoding: merged.encoding,
    proxies: merged.proxy === undefined ? undefined : toList(merged.proxy).filter(Boolean),
    // A copied browser header would ask for codings that cannot be unpacked here.
    headers: {
      ...headers,
      ...(headers["accept-encoding"]?.includes("zstd") && { "accept-encoding": ACCEPT_ENCODING }),
    },
    cookies: [cookie, trusted ? http.cookies : undefined, ...overrides.map((override) => override.cookies)].flatMap(
      (some) => cookiePairs(some),
    ),
    route: JSON.stringify([merged.proxy, merged.verifyTls, merged.timeout]),
    token: /compatible; *([\w-]+)/.exec(agent)?.[1] ?? /^(?!Mozilla)[\w-]+/.exec(agent)?.[0] ?? "runcrawl",
  };
}
