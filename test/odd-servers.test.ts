// Servers that browsers and Scrapy read, although they are old, strict or break the rules.
import { constants, createSecureServer } from "node:http2";
import { connect, createServer as createTcpServer } from "node:net";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { connectToFirst } from "../src/http/connect.ts";
import { certificate } from "./support/certificate.ts";
import { CLI, launch, parseLines, project, until } from "./support/command.ts";
import { need, startServer } from "./support/programs.ts";
import {
  freePort,
  ids,
  links,
  listen,
  range,
  redirect,
  reply,
  serve,
  serveRaw,
  serveShop,
  shopCrawl,
} from "./support/site.ts";

const onePage = (start, http = {}) => ({
  start,
  http: { retries: 0, ...http },
  pages: { page: { fields: { id: "h1" } } },
});
const [OK, PAGE] = ["HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n", "<h1>1</h1>"];
const BROKEN = {
  "bare LF": `HTTP/1.1 200 OK\nContent-Type: text/html\nContent-Length: 10\n\n${PAGE}`,
  "bare LF in chunks": `${OK}Transfer-Encoding: chunked\r\n\r\n4\n<h1>\n6;x=y\n1</h1>\n0\n\n`,
  "a folded header": `${OK}X-Long: a\r\n b\r\nContent-Length: 10\r\n\r\n${PAGE}`,
  "a control character": `${OK}Set-Cookie: a=\x01b\r\nContent-Length: 10\r\n\r\n${PAGE}`,
  "a doubled length": `${OK}Content-Length: 10\r\nContent-Length: 10\r\n\r\n${PAGE}`,
  "a list of lengths": `${OK}Content-Length: 10, 10\r\n\r\n${PAGE}`,
  "a length with chunks": `${OK}Content-Length: 3\r\nTransfer-Encoding: chunked\r\n\r\na\r\n${PAGE}\r\n0\r\n\r\n`,
  "an unasked 100": `HTTP/1.1 100 Continue\r\n\r\n${OK}Content-Length: 10\r\n\r\n${PAGE}`,
  "a line that is no header": `${OK}oops\r\nBad Name : x\r\n\r\n${PAGE}`,
};

test.for(Object.keys(BROKEN))("a reply with %s is read, and so is such a robots.txt", async (name) => {
  const site = await serveRaw({ "/": BROKEN[name] });
  expect((await project(onePage(site.url)).ok()).items).toEqual([{ id: "1" }]);
  const robots = BROKEN[name].replace(/(\r?\n){2}(?!HTTP)[^]*/, "\r\n\r\n");
  const rules = "User-agent: *\nDisallow: /\n";
  const framed = /chunked/.test(robots) ? `1a\r\n${rules}\r\n0\r\n\r\n` : rules;
  const closed = await serveRaw({ "/": BROKEN[name], "/robots.txt": robots.replaceAll(/\b10\b/g, "26") + framed });
  expect((await project(onePage(closed.url)).run()).stderr).toContain("disallowed by robots.txt");
});

test.for([
  `HTTP/1.1 200 OK\nContent-Length: 900\n\n${PAGE}`,
  `HTTP/1.1 200 OK\nTransfer-Encoding: chunked\n\na\n${PAGE}\n`,
  `HTTP/1.1 200 OK\nTransfer-Encoding: chunked\n\na\n${PAGE}\nzz\n`,
  `${OK}Content-Length: 10\r\nContent-Length: 900\r\n\r\n${PAGE}`,
])("a broken reply that may be cut short is no item: %j", async (bytes) => {
  expect(await project(onePage((await serveRaw({ "/": bytes })).url)).run()).toMatchObject({ code: 1, items: [] });
});

test("a body with no length that ends in a reset is no item", async () => {
  const server = createTcpServer((socket) =>
    socket.once("data", () => socket.write(`${OK}\r\n${PAGE}`, () => setTimeout(() => socket.resetAndDestroy(), 100))),
  );
  const crawl = onePage(`http://127.0.0.1:${(await listen(server)).port}/`, { robots: false });
  expect(await project(crawl).run()).toMatchObject({ code: 1, items: [] });
});

const HUGE = `User-agent: *\nDisallow: /\n${"# filler\n".repeat(4_000_000)}`;
test.for([
  ["over 32 MB", () => HUGE],
  ["over 32 MB unpacked", () => reply(200, { "content-encoding": "gzip" }, gzipSync(HUGE))],
  ["with a sitemap in a group", () => "User-agent: *\nSitemap: /s.xml\nUser-agent: other\nDisallow: /\n"],
  ["with no colon", () => "user-agent *\ndisallow /\n"],
])("a robots.txt %s is obeyed", async ([, robots]) => {
  const site = await serve({ "/robots.txt": robots, "/": PAGE });
  expect((await project(onePage(site.url)).run()).stderr).toContain("disallowed by robots.txt");
});

test.for([
  [502, "2", 2000],
  [503, "0", 450],
  [429, "0", 450],
])("a %i with Retry-After: %s is waited for", async ([status, header, least]) => {
  const site = await serve({ "/": () => (site.hits("/") > 1 ? PAGE : reply(status, { "retry-after": header })) });
  await project(onePage(site.url, { retries: 1 })).ok();
  const [first, second] = site.requests.slice(-2);
  expect(second.at - first.at).toBeGreaterThanOrEqual(least - 5);
});

const http2Only = (tls) => ({ scheme: "https", create: (handler) => createSecureServer(tls, handler) });

test("a host that speaks only HTTP/2 gets and gives the same bytes as any other", async (context) => {
  const { tls, trusting } = certificate(context);
  const latin1 = (text) => Buffer.from(text).toString("latin1");
  const many = Object.fromEntries(range(140).map((number) => [`x-${number}`, "a"]));
  const site = await serve(
    {
      "/": redirect(latin1("/café"), 307, { ...many, "set-cookie": latin1("city=北京") }),
      "/caf%C3%A9": ({ headers, body }) => `<h1>${Buffer.from(headers.cookie, "latin1").toString()} ${body}</h1>`,
    },
    http2Only(tls),
  );
  const crawl = onePage(
    { url: site.url, form: { a: 1 } },
    { headers: { "Proxy-Connection": "keep-alive", Connection: "keep-alive" } },
  );
  expect((await project(crawl).ok([], trusting)).items).toEqual([{ id: "city=北京 a=1" }]);
});

test("an HTTP/2 server that says goodbye after each request loses no page", async (context) => {
  const { tls, trusting } = certificate(context);
  const create = (handler) =>
    createSecureServer(tls, handler).on(
      "stream",
      ({ session, id }) => id === 1 && session.goaway(constants.NGHTTP2_NO_ERROR, id),
    );
  const shop = await serveShop(30, {}, { scheme: "https", create });
  expect(ids((await project(shopCrawl(shop, { http: { retries: 0 } })).ok([], trusting)).items)).toEqual(range(30));
});

test("a server that asks for another version of HTTP gets it", async (context) => {
  const { tls, trusting } = certificate(context);
  const create = (handler) => createSecureServer({ ...tls, allowHTTP1: true }, handler);
  const site = await serve(
    {
      "/new": ({ version }) => (version === "2.0" ? links(["/old"]) + PAGE : reply(505)),
      "/old": ({ version }, response) =>
        version === "1.1"
          ? "<h1>2</h1>"
          : (response.stream.on("error", () => {}).close(constants.NGHTTP2_HTTP_1_1_REQUIRED), null),
    },
    { scheme: "https", create },
  );
  const crawl = onePage(`${site.url}/new`);
  crawl.pages.page.follow = "a";
  expect(ids((await project(crawl).ok(["--threads", "1"], trusting)).items)).toEqual([1, 2]);
});

test("nginx with HTTP/2 and no keep-alive, also where it refuses HTTP/1.1", async (context) => {
  const { folder, trusting } = certificate(context);
  const port = await freePort();
  const paths = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((name) => `${name}_temp_path .;`).join(" ");
  const home = project(undefined, {
    "nginx.conf": `daemon off; master_process off; pid nginx.pid; events {} http { access_log off; ${paths} keepalive_timeout 0;
      server { listen 127.0.0.1:${port} ssl http2; ssl_certificate ${folder}/cert.pem; ssl_certificate_key ${folder}/key.pem; default_type text/html;
        location /any { return 200 "<h1>$uri</h1>"; }
        location /new { if ($server_protocol != "HTTP/2.0") { return 505; } return 200 "<h1>$uri</h1>"; } } }`,
  });
  await startServer(need(context, "nginx"), ["-p", home.folder, "-c", "nginx.conf", "-e", "stderr"], port, home.folder);
  for (const path of ["any", "new"])
    expect((await project(onePage(`https://127.0.0.1:${port}/${path}/{1..40}`)).ok([], trusting)).items).toHaveLength(
      40,
    );
});

test("the handshake goes on with a server that lacks secure renegotiation", async () => {
  // OpenSSL cannot play such a server. This is its hello, with no extension, and then the alert "access denied".
  const answer = Buffer.from(`160303002a020000260303${"01".repeat(32)}00c02f00` + "15030300020231", "hex");
  const { port } = await listen(createTcpServer((socket) => socket.once("data", () => socket.write(answer))));
  expect((await project(onePage(`https://127.0.0.1:${port}/`)).run()).stderr).toContain("ALERT_ACCESS_DENIED");
});

test("an address that is slow to answer is not given up for one that fails", async () => {
  const port = await freePort();
  const script = `net.createServer().listen({ host: "127.0.0.1", port: ${port}, backlog: 1 }, () => console.log("up"))`;
  const server = launch(process.execPath, ["-e", script], {});
  await until(() => server.output.stdout);
  // While it is stopped and its backlog is full, the server leaves a new connection waiting.
  server.child.kill("SIGSTOP");
  const fillers = range(4).map(() => connect(port, "127.0.0.1").on("error", () => {}));
  onTestFinished(() => fillers.forEach((socket) => socket.destroy()));
  setTimeout(() => server.child.kill("SIGCONT"), 600);
  const socket = await connectToFirst(["127.0.0.1", "127.0.0.2"], port, new AbortController().signal);
  expect(socket.remoteAddress).toBe("127.0.0.1");
  socket.destroy();
});

test("many hosts that keep their connections alive fit a small limit on open files", async () => {
  const sites = await Promise.all(range(400).map(() => serve({ "/": PAGE })));
  const shop = project(onePage({ file: "urls.txt" }), { "urls.txt": sites.map(({ url }) => url).join("\n") });
  const { code, stdout } = await launch(
    "sh",
    ["-c", `ulimit -n 256; exec "$0" "$1" shop.yaml --threads 2`, process.execPath, CLI],
    { cwd: shop.folder },
  ).done;
  expect([code, parseLines(stdout).length]).toEqual([0, 400]);
});

test("among many hosts, a connection serves many pages", async () => {
  const sockets = new Set();
  const page = ({ path }, { socket }) =>
    sockets.add(socket) && `<h1>${path}</h1>${links(range(20).map((id) => `/${id}`))}`;
  const sites = await Promise.all(range(80).map(() => serve({ "*": page })));
  const pages = { page: { fields: { id: "h1" }, follow: "a" } };
  const { items } = await project({ start: sites.map(({ url }) => `${url}/1`), pages, http: { concurrency: 4 } }).ok();
  expect([items.length, sockets.size < 500]).toEqual([1600, true]);
});
