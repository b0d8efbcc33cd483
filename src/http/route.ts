// One way to one server, and what has been learnt of it.
import type { HttpRequest } from "./messages.ts";

/** `lenient` is HTTP/1.1 for a server that breaks its rules. */
export type Protocol = "http1" | "lenient" | "http2";

export interface Route extends Pick<HttpRequest, "verifyTls" | "allowPrivate" | "timeout"> {
  origin: URL;
  proxy: URL | undefined;
  /** The proxy is asked for whole URLs, and not for a tunnel. */
  isForwarded: boolean;
  protocol: Protocol;
  /** Known once it has been asked. */
  hasHttp2?: boolean;
  tlsSession?: Buffer;
}

const MOST_ROUTES = 10_000;
const routes = new Map<string, Route>();

export function routeOf({ proxy, verifyTls, allowPrivate, timeout }: HttpRequest, origin: string): Route {
  const key = `${origin} ${verifyTls} ${allowPrivate} ${timeout} ${proxy}`;
  let route = routes.get(key);
  if (route) return route;
  if (routes.size >= MOST_ROUTES) routes.clear();
  route = {
    origin: new URL(origin),
    proxy: proxy === undefined ? undefined : new URL(proxy),
    isForwarded: origin.startsWith("http:") && proxy?.startsWith("http") === true,
    protocol: "http1",
    verifyTls,
    allowPrivate,
    timeout,
  };
  routes.set(key, route);
  return route;
}

/** Many services take a key as the name, with no password. */
export function proxyHeadersOf({ username, password }: URL): Record<string, string> {
  const pair = Buffer.from(unescape(`${username}:${password}`), "latin1");
  return pair.length > 1 ? { "proxy-authorization": `Basic ${pair.toString("base64")}` } : {};
}
