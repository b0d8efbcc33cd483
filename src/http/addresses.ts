// Finds a host's addresses, and keeps a crawl away from the private network that it runs in.
import type { LookupAddress } from "node:dns";
import { lookup } from "node:dns/promises";
import { isIP } from "node:net";
import type Ipaddr from "ipaddr.js";
import { lazy } from "../base/lazy.ts";
import { HttpProblem } from "./messages.ts";

const ipaddr = lazy<typeof Ipaddr>("ipaddr.js");
const DNS_TTL_MS = 60_000;
const MAX_NAMES = 10_000;
const names = new Map<string, { until: number; addresses: Promise<LookupAddress[]> }>();

export function isPrivateAddress(text: string): boolean {
  const address = ipaddr().process(text);
  // NAT64 wraps an IPv4 address, which is then what counts.
  if (address.range() === "rfc6052") return isPrivateAddress(address.toByteArray().slice(12).join("."));
  return address.range() !== "unicast";
}

function refusal(hostname: string): HttpProblem {
  return new HttpProblem(
    "a private address that the crawl file does not name",
    "lasting",
    `To allow it, add ${hostname} to domains.`,
  );
}

function resolve(hostname: string): Promise<LookupAddress[]> {
  const known = names.get(hostname);
  if (known && known.until > Date.now()) return known.addresses;
  if (names.size >= MAX_NAMES) names.clear();
  // RFC 6761 settles these two kinds of name without asking, which not every system's resolver knows.
  if (hostname.endsWith(".invalid"))
    return Promise.reject(Object.assign(new Error("no such host"), { code: "ENOTFOUND" }));
  const addresses = hostname.endsWith(".localhost") ? resolve("localhost") : lookup(hostname, { all: true });
  names.set(hostname, { until: Date.now() + DNS_TTL_MS, addresses });
  addresses.catch(() => names.delete(hostname));
  return addresses;
}

export function bareHost(hostname: string): string {
  return hostname.replaceAll(/^\[|\]$/g, "");
}

/** The guard sits where a socket gets its address, so a name cannot pass the check and then point elsewhere. */
export async function addressesOf(hostname: string, allowPrivate: boolean): Promise<string[]> {
  const bare = bareHost(hostname);
  const all = isIP(bare) ? [bare] : (await resolve(bare)).map(({ address }) => address);
  const [first, ...others] = allowPrivate ? all : all.filter((address) => !isPrivateAddress(address));
  if (first === undefined) throw refusal(hostname);
  // If the first fails, the rest of its family may too.
  const second = others.find((address) => isIP(address) !== isIP(first));
  return [...new Set([first, second ?? first, ...others])];
}

/** For a name that a proxy will resolve. */
export async function refusePrivate(hostname: string, proxy: string): Promise<void> {
  const bare = bareHost(hostname);
  // Whoever chooses socks5h wants no name looked up from here.
  const asks = !proxy.startsWith("socks5h:") || /(^|\.)localhost\.?$/.test(bare);
  const addresses = isIP(bare) ? [{ address: bare }] : asks ? await resolve(bare).catch(() => []) : [];
  if (addresses.some(({ address }) => isPrivateAddress(address))) throw refusal(hostname);
}
