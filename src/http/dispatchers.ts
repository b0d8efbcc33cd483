// Connection pools, one for each way of reaching a server.
import { isIP } from "node:net";
import type * as Undici from "undici";
import { entryOf, lazy } from "../base/lazy.ts";
import { lookupFor } from "./addresses.ts";
import type { HttpRequest } from "./messages.ts";
import { noticeResets } from "./resets.ts";

export const MAX_HEADER_BYTES = 256 * 1024;

// undici's main entry takes three times as long to load as this, so only a proxy pays for it.
const agent = lazy<typeof Undici.Agent>("undici/lib/dispatcher/agent.js");
const undici = lazy<typeof Undici>("undici");
const dispatchers = new Map<string, Undici.Dispatcher>();

/** For a thread that has time before its first request. */
export function loadClient(): void {
  agent();
}

function create({ proxy, verifyTls, allowPrivate, timeout }: HttpRequest): Undici.Dispatcher {
  noticeResets();
  // Each request keeps its own deadline.
  const shared = { allowH2: true, maxHeaderSize: MAX_HEADER_BYTES, headersTimeout: 0, bodyTimeout: 0 };
  const tls = { rejectUnauthorized: verifyTls, allowH2: true, timeout };
  if (proxy === undefined) return new (agent())({ ...shared, connect: { ...tls, lookup: lookupFor(allowPrivate) } });
  const { Pool, ProxyAgent, Socks5ProxyAgent } = undici();
  // undici lets a SOCKS proxy resolve names anyway, but refuses the scheme that says so.
  if (proxy.startsWith("socks"))
    return new Socks5ProxyAgent(proxy.replace("socks5h:", "socks5:"), { requestTls: tls } as object);
  const factory = (origin: string | URL, options: object): Undici.Dispatcher =>
    new Pool(origin, { ...options, ...shared });
  // undici gives a proxy's IP address as its TLS name, which newer Node.js refuses.
  const clientFactory = (origin: URL, options: object): Undici.Dispatcher => {
    const { connect } = options as { connect: Undici.buildConnector.connector };
    return new Pool(origin, {
      connect: (to, done) => connect({ ...to, servername: isIP(to.hostname) ? "" : to.hostname }, done),
    });
  };
  return new ProxyAgent({
    clientFactory,
    uri: proxy,
    factory,
    proxyTunnel: false,
    requestTls: tls,
    proxyTls: { ...tls, allowH2: false },
  });
}

export function dispatcherFor(request: HttpRequest): Undici.Dispatcher {
  const { proxy = "", verifyTls, allowPrivate, timeout } = request;
  return entryOf(dispatchers, `${verifyTls} ${allowPrivate} ${timeout} ${proxy}`, () => create(request));
}
