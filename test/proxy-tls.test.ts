import { createServer, request as forward } from "node:http";
import { createSecureServer } from "node:http2";
import { createServer as createTlsServer } from "node:https";
import { connect, createServer as createTcpServer } from "node:net";
import { expect, test } from "vitest";
import { certificate } from "./support/certificate.ts";
import { project } from "./support/command.ts";
import { jpeg } from "./support/pictures.ts";
import { need, startServer } from "./support/programs.ts";
import { freePort, ids, listen, redirect, reply, serve, serveShop, shopCrawl } from "./support/site.ts";

const secureShop = (tls, create = createTlsServer) =>
  serveShop(3, {}, { scheme: "https", create: (handler) => create(tls, handler) });

/** Reaches every host at 127.0.0.1, so that tests can use names with no DNS. */
async function proxyToLoopback(server = createServer()) {
  const seen = [];
  server.on("request", (request, response) => {
    const { port, pathname, search } = new URL(request.url);
    seen.push(request.url);
    request.pipe(
      forward(
        { host: "127.0.0.1", port, path: pathname + search, method: request.method, headers: request.headers },
        (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
      ),
    );
  });
  server.on("connect", (request, socket) => {
    seen.push(request.url);
    const upstream = connect(Number(request.url.split(":").at(-1)), "127.0.0.1", () =>
      socket.write("HTTP/1.1 200 OK\r\n\r\n"),
    ).on("error", () => {});
    socket.pipe(upstream).pipe(socket);
  });
  return { seen, port: (await listen(server)).port };
}

test("TLS is verified, and HTTP/1.1 is used where both are offered", async (context) => {
  const { tls, trusting } = certificate(context);
  const shop = await secureShop({ ...tls, allowHTTP1: true }, createSecureServer);
  expect(await project(shopCrawl(shop)).run()).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/untrusted TLS certificate.*\n.*verifyTls/),
  });
  expect(shop.requests).toEqual([]);
  expect((await project(shopCrawl(shop)).ok([], trusting)).items).toHaveLength(3);
  expect((await project(shopCrawl(shop, { http: { verifyTls: false } })).ok()).items).toHaveLength(3);
  expect(new Set(shop.requests.map(({ version }) => version))).toEqual(new Set(["1.1"]));
});

test("tinyproxy, with a password, carries http and https", async (context) => {
  const { tls, trusting } = certificate(context);
  const port = await freePort();
  const home = project(undefined, {
    conf: `Port ${port}\nListen 127.0.0.1\nBasicAuth ann hunter22\nLogLevel Connect\n`,
  });
  const proxy = await startServer(need(context, "tinyproxy"), ["-d", "-c", "conf"], port, home.folder);
  const [plain, secure] = [await serveShop(3), await secureShop(tls)];
  for (const shop of [plain, secure])
    expect(
      (await project(shopCrawl(shop, { http: { proxy: `http://ann:hunter22@127.0.0.1:${port}` } })).ok([], trusting))
        .items,
    ).toHaveLength(3);
  expect(plain.requests[0].headers.via).toContain("tinyproxy");
  expect(proxy.output.stdout).toContain(`CONNECT 127.0.0.1:${secure.port}`);
  const refused = await project(
    shopCrawl(plain, { http: { proxy: `http://ann:wrong-one@127.0.0.1:${port}`, retries: 0 } }),
  ).run();
  expect([refused.code, refused.stderr.includes("wrong-one")]).toEqual([1, false]);
});

test("a SOCKS5 proxy", async (context) => {
  const port = await freePort();
  const proxy = await startServer(
    need(context, "microsocks"),
    ["-i", "127.0.0.1", "-p", String(port), "-u", "ann", "-P", "hunter22"],
    port,
  );
  const shop = await serveShop(3);
  expect(
    (await project(shopCrawl(shop, { http: { proxy: `socks5h://ann:hunter22@127.0.0.1:${port}` } })).ok()).items,
  ).toHaveLength(3);
  expect(proxy.output.stderr).toContain(`127.0.0.1:${shop.port}`);
});

test("a list of proxies, one of them over TLS, is used in turn", async (context) => {
  const { tls, trusting } = certificate(context);
  const [plain, secure] = [await proxyToLoopback(), await proxyToLoopback(createTlsServer(tls))];
  const shop = await serveShop(6);
  const { items } = await project(
    shopCrawl(shop, { http: { proxy: [`http://127.0.0.1:${plain.port}`, `https://127.0.0.1:${secure.port}`] } }),
  ).ok([], trusting);
  expect([items.length, plain.seen.length, secure.seen.length > 0]).toEqual([6, 4, true]);
});

test("HTTP_PROXY and NO_PROXY", async () => {
  const [proxy, shop] = [await proxyToLoopback(), await serveShop(1)];
  const env = { HTTP_PROXY: `http://127.0.0.1:${proxy.port}` };
  await project(shopCrawl(shop)).ok([], { ...env, NO_PROXY: "127.0.0.1" });
  expect(proxy.seen).toEqual([]);
  await project(shopCrawl(shop)).ok([], env);
  expect(proxy.seen).toHaveLength(3);
});

test("subdomains and where start redirects are in scope, but credentials go only to the crawl's own domains", async () => {
  const proxy = await proxyToLoopback();
  const site = await serve({ "/i.jpg": await jpeg(), "/robots.txt": "" });
  const at = (host, path = "/") => `http://${host}:${site.port}${path}`;
  site.routes["/moved"] = redirect(at("new.invalid"));
  site.routes["/"] = ({ headers }) =>
    `<h1>${headers.host}</h1><a href="${at("blog.shop.invalid")}"></a><a href="${at("other.invalid")}"></a><img src="${at("cdn.invalid", "/i.jpg")}">`;
  const { items } = await project({
    start: { url: at("ann:hunter22@www.shop.invalid", "/moved"), headers: { "X-Start": "s" } },
    http: {
      proxy: `http://127.0.0.1:${proxy.port}`,
      headers: { "X-Api-Key": "k", "Accept-Language": "de" },
      cookies: "session=1",
    },
    pages: { page: { fields: { host: { select: "h1", regex: "[^:]+" }, image_urls: "img::attr(src)" }, follow: "a" } },
    pipeline: [{ images: { store: "images" } }],
  }).ok();
  expect(items.map((item) => item.host)).toEqual(["new.invalid", "blog.shop.invalid"]);
  const secretsSent = site.requests
    .filter(({ path }) => path !== "/robots.txt")
    .map(({ headers }) => [
      headers.host.split(":")[0],
      ["x-api-key", "cookie", "authorization", "x-start", "accept-language"].filter((name) => name in headers),
    ]);
  expect(Object.fromEntries(secretsSent)).toEqual({
    "www.shop.invalid": ["x-api-key", "cookie", "authorization", "x-start", "accept-language"],
    "blog.shop.invalid": ["x-api-key", "cookie", "accept-language"],
    "new.invalid": ["accept-language"],
    "cdn.invalid": ["accept-language"],
  });
});

test.for([
  [{}, 8],
  [{ "content-length": "500" }, 8],
  [{}, 0],
  [{ "content-length": "900" }, 0],
])("an HTTP/2 reply that is reset in mid-body is retried (%j, code %i)", async ([headers, code], context) => {
  const { tls, trusting } = certificate(context);
  const cutOnce = (_, response) => {
    if (site.hits("/p/2") > 1) return "<h1>2</h1>";
    response
      .writeHead(200, { "content-type": "text/html", ...headers })
      .write("<h1>9", () => setTimeout(() => (code ? response.stream.close(code) : response.stream.destroy()), 20));
    return null;
  };
  const site = await serveShop(
    3,
    { "/p/2": cutOnce },
    { scheme: "https", create: (handler) => createSecureServer(tls, handler) },
  );
  expect(ids((await project(shopCrawl(site)).ok([], trusting)).items)).toEqual([1, 2, 3]);
});

test("a proxy's key with no password is sent, for http and https", async (context) => {
  const { tls, trusting } = certificate(context);
  const [server, keys] = [createServer(), new Set()];
  for (const event of ["request", "connect"])
    server.on(event, ({ headers }) => keys.add(`${event} ${headers["proxy-authorization"]}`));
  const proxy = `http://KEY:@127.0.0.1:${(await proxyToLoopback(server)).port}`;
  for (const shop of [await serveShop(1), await secureShop(tls)])
    await project(shopCrawl(shop, { http: { proxy } })).ok([], trusting);
  expect([...keys]).toEqual([`request Basic ${btoa("KEY:")}`, `connect Basic ${btoa("KEY:")}`]);
});

test("a SOCKS proxy may be slow, and pass on large headers", async (context) => {
  const port = await freePort();
  await startServer(need(context, "microsocks"), ["-i", "127.0.0.1", "-p", String(port)], port);
  const slow = createTcpServer((socket) =>
    setTimeout(() => socket.pipe(connect(port, "127.0.0.1").on("error", () => {})).pipe(socket), 6000),
  );
  const site = await serve({ "/": reply(200, { "x-long": "x".repeat(20_000) }, "<h1>1</h1>") });
  const http = { proxy: `socks5://127.0.0.1:${(await listen(slow)).port}`, retries: 0, robots: false };
  expect((await project({ start: site.url, http, pages: { page: { fields: { id: "h1" } } } }).ok()).items).toEqual([
    { id: "1" },
  ]);
});
