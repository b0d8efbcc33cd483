// The sites that the benchmarks crawl, on loopback: files behind nginx, and a slow server.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { gunzipSync, gzipSync } from "node:zlib";
import sharp from "sharp";
import { range, WORK } from "./measure.ts";
import { apiPage, listPage, productPage, writer } from "./pages.ts";
import { debian } from "./peers.ts";

export const PORT = 18_080;
export const SITE = `http://127.0.0.1:${PORT}`;
export const hostAt = (index) => `127.0.${1 + Math.floor(index / 250)}.${1 + (index % 250)}`;

export function put(path, content) {
  const file = join(WORK, "site", path);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, content);
  // nginx shares the cores with the crawlers, and packing as it serves would cost it a third of a fast one's time.
  if (/\.(html|json|xml)$/.test(path)) writeFileSync(`${file}.gz`, gzipSync(content));
}

/** Shapes and grain, so that it packs as a photo does. */
export function photo(seed, width, height) {
  const { next } = writer(seed);
  const shapes = sharp(Buffer.from(range(48 * 36 * 3).map(() => next(256))), {
    raw: { width: 48, height: 36, channels: 3 },
  }).resize(width, height);
  return shapes
    .composite([
      {
        input: {
          create: { width, height, channels: 3, background: "grey", noise: { type: "gaussian", mean: 128, sigma: 10 } },
        },
        blend: "overlay",
      },
    ])
    .jpeg({ quality: 82 })
    .toBuffer();
}

const CONTENT = {
  catalog() {
    put("catalog/index.html", listPage(range(100).map((page) => `list/${page}.html`)));
    for (const id of range(10_000)) put(`catalog/p/${id}.html`, productPage(id));
    for (const page of range(100))
      put(`catalog/list/${page}.html`, listPage(range(100).map((row) => `../p/${page * 100 + row}.html`)));
  },
  api: () => range(2000).forEach((page) => put(`api/${page}.json`, apiPage(page))),
  docs() {
    debian("python3.11-doc");
    const manual = "/usr/share/doc/python3.11/html";
    for (const path of readdirSync(manual, { recursive: true }))
      if (path.endsWith(".html")) put(`docs/${path}`, readFileSync(join(manual, path)));
  },
  real(data) {
    const names = readdirSync(data, { recursive: true }).filter((name) => name.endsWith(".html.gz"));
    names.forEach((name, index) => put(`real/${index}.html`, gunzipSync(readFileSync(join(data, name)))));
    put("real/index.html", listPage(range(2).flatMap((copy) => names.map((_, index) => `${index}.html?copy=${copy}`))));
  },
  async gallery() {
    for (const album of range(100)) {
      await Promise.all(
        range(10).map(async (index) =>
          put(`gallery/${album}/${index}.jpg`, await photo(album * 10 + index, 1400, 1050)),
        ),
      );
      put(
        `gallery/${album}/index.html`,
        `<h1>Album ${album}</h1>${range(10)
          .map((index) => `<img src="${index}.jpg">`)
          .join("")}`,
      );
    }
  },
};

export async function generate(name, data) {
  if (existsSync(join(WORK, "site", `${name}.done`))) return;
  await CONTENT[name](data);
  put(`${name}.done`, "");
}

export async function whenListening(port, server) {
  for (;;) {
    if (server.exitCode !== null) throw new Error(`${server.spawnfile} did not start`);
    const socket = connect(port, "127.0.0.1");
    if (
      await once(socket, "connect").then(
        () => socket.destroy(),
        () => false,
      )
    )
      return;
    await sleep(50);
  }
}

process.setMaxListeners(0);

export function background(program, args, options = {}) {
  const child = spawn(program, args, { stdio: "ignore", ...options });
  process.on("exit", () => child.kill("SIGKILL"));
  child.unref();
  return child;
}

/** Besides the files: /tiny/list/N links to 100 tiny pages, and /same/ANYTHING/PATH is PATH under another URL. */
export async function startNginx(extraHosts = 0) {
  debian("nginx-light", "time");
  const links = range(100)
    .map((row) => `<a href=/tiny/\${list}x${row}></a>`)
    .join("");
  put("robots.txt", "User-agent: *\nDisallow: /admin/\n");
  put(
    "../nginx.conf",
    `daemon off; master_process off; pid nginx.pid; error_log stderr crit; worker_rlimit_nofile 20000;
    events { worker_connections 16000; }
    http {
      types { text/html html; application/json json; image/jpeg jpg; text/xml xml; text/plain txt; text/javascript js; text/css css; }
      default_type application/octet-stream; access_log off; sendfile on; keepalive_requests 1000000;
      gzip_static on; client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
      server {
        ${["127.0.0.1", ...range(extraHosts).map(hostAt)].map((host) => `listen ${host}:${PORT};`).join("\n")}
        root ${join(WORK, "site")};
        location ~ ^/same/[^/]+(/.*)$ { rewrite ^/same/[^/]+(/.*)$ $1 last; }
        location /gone/ { error_page 404 /gone.txt; }
        location ~ ^/tiny/list/(?<list>.*)$ { default_type text/html; return 200 "${links}"; }
        location ~ ^/tiny/(.*)$ { default_type text/html; return 200 "<title>Tiny</title><h1>$host/$1</h1><p class=price>4.50</p>"; }
      }
    }`,
  );
  const nginx = background("/usr/sbin/nginx", ["-p", WORK, "-c", "nginx.conf", "-e", "stderr"], { stdio: "inherit" });
  await whenListening(PORT, nginx);
  return nginx;
}

/** Answers every page after `delay` milliseconds, on each of these hosts. */
export async function startSlow(hosts, port, delay) {
  const answer = (request, response) => {
    if (request.url === "/robots.txt") response.writeHead(404).end();
    else
      setTimeout(
        () =>
          response
            .writeHead(200, { "content-type": "text/html" })
            .end(`<h1>${request.headers.host}${request.url}</h1>`),
        delay,
      );
  };
  await Promise.all(hosts.map((host) => once(createServer(answer).listen(port, host).unref(), "listening")));
}
