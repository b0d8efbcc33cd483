// A socket to a server: direct or through a proxy, plain or with TLS. Every protocol gets its sockets here.
import { constants } from "node:crypto";
import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { connect as connectTcp, isIP, type Socket } from "node:net";
import { connect as connectTls, type TLSSocket } from "node:tls";
import type * as Socks from "socks";
import { lazy, nodeHttp } from "../base/lazy.ts";
import { addressesOf, bareHost } from "./addresses.ts";
import { HttpProblem } from "./messages.ts";
import { proxyHeadersOf, type Route } from "./route.ts";

const socks = lazy<typeof Socks>("socks");
const HEAD_START_MS = 250;
const USUAL_PORTS: Record<string, number> = { "http:": 80, "https:": 443 };
const SOCKS_PORT = 1080;

const portOf = ({ port, protocol }: URL): number => Number(port) || (USUAL_PORTS[protocol] ?? SOCKS_PORT);
/** An error that comes while nobody reads the socket shows when it is next used. */
const ignore = (): void => undefined;

/** Each address gets a head start on the next. Node's own way gives up on it then, and so loses a distant host. */
export function connectToFirst(addresses: string[], port: number, signal: AbortSignal): Promise<Socket> {
  return new Promise((resolve, reject) => {
    const sockets: Socket[] = [];
    const errors: Error[] = [];
    let timer: NodeJS.Timeout | undefined;
    const tryNext = (): void => {
      clearTimeout(timer);
      const host = addresses[sockets.length];
      if (host === undefined) return;
      const socket = connectTcp({ host, port, noDelay: true, signal });
      const fail = (error: Error): void => (errors.push(error) === addresses.length ? reject(errors[0]) : tryNext());
      sockets.push(socket);
      timer = setTimeout(tryNext, HEAD_START_MS);
      socket.once("error", fail).once("connect", () => {
        clearTimeout(timer);
        for (const other of sockets) if (other !== socket) other.destroy();
        resolve(socket.off("error", fail).on("error", ignore));
      });
    };
    tryNext();
  });
}

async function reach(url: URL, allowPrivate: boolean, signal: AbortSignal): Promise<Socket> {
  return connectToFirst(await addressesOf(url.hostname, allowPrivate), portOf(url), signal);
}

async function secure(socket: Socket, url: URL, route: Route, protocol: string): Promise<TLSSocket> {
  const host = bareHost(url.hostname);
  const isTarget = url === route.origin;
  const secured = connectTls({
    socket,
    host,
    ...(!isIP(host) && { servername: host }),
    ALPNProtocols: [protocol],
    rejectUnauthorized: route.verifyTls,
    // Browsers talk to servers that lack RFC 5746 too. They only refuse to renegotiate.
    secureOptions: constants.SSL_OP_LEGACY_SERVER_CONNECT,
    session: isTarget ? route.tlsSession : undefined,
  }).on("error", ignore);
  if (isTarget) secured.on("session", (session: Buffer) => (route.tlsSession = session));
  await once(secured, "secureConnect");
  return secured;
}

async function tunnel(socket: Socket, proxy: URL, origin: URL, timeout: number): Promise<Socket> {
  if (proxy.protocol.startsWith("socks")) {
    const [userId, password] = [proxy.username, proxy.password].map((part) => decodeURIComponent(part));
    await socks().SocksClient.createConnection({
      command: "connect",
      existing_socket: socket,
      proxy: { type: 5, host: proxy.hostname, port: portOf(proxy), userId, password },
      destination: { host: bareHost(origin.hostname), port: portOf(origin) },
      timeout,
    });
    return socket;
  }
  const path = `${origin.hostname}:${portOf(origin)}`;
  const headers = { host: path, ...proxyHeadersOf(proxy) };
  const asked = nodeHttp()
    .request({ method: "CONNECT", path, headers, createConnection: () => socket })
    .end();
  const [{ statusCode = 0 }] = (await once(asked, "connect")) as [IncomingMessage];
  if (statusCode >= 200 && statusCode < 300) return socket;
  throw new HttpProblem(`the proxy answered ${statusCode}`, "silent");
}

/** `protocol` is offered if the server speaks TLS. */
export async function connect(route: Route, protocol: "http/1.1" | "h2"): Promise<Socket> {
  const { origin, proxy, timeout } = route;
  const controller = new AbortController();
  const timer = setTimeout(() => controller.abort(), timeout).unref();
  try {
    let socket = await reach(proxy ?? origin, proxy !== undefined || route.allowPrivate, controller.signal);
    if (proxy?.protocol === "https:") socket = await secure(socket, proxy, route, "http/1.1");
    if (proxy && !route.isForwarded) socket = await tunnel(socket, proxy, origin, timeout);
    return origin.protocol === "https:" ? await secure(socket, origin, route, protocol) : socket;
  } catch (error) {
    controller.abort();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

export function hasAgreedOn(socket: Socket, protocol: string): boolean {
  return (socket as TLSSocket).alpnProtocol === protocol;
}
