// Serves the sample site on loopback, in GBK.
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { createMultibyteEncoder } from "@exodus/bytes/multi-byte.js";
import { FLATS } from "./flats.ts";
import { detailPage, listPage, redesigned } from "./pages.ts";
import { photo } from "./photo.ts";

const toGbk = createMultibyteEncoder("gbk");

async function answer(url: URL, response: ServerResponse, design: { isNew: boolean }): Promise<unknown> {
  if (url.pathname === "/redesign") {
    design.isNew = !design.isNew;
    return response.end(`The site now has its ${design.isNew ? "new" : "old"} design.\n`);
  }
  const [, section = "house", id = "1"] =
    /^\/(\w+)\/i?(\d+)/.exec(url.pathname) ?? (url.pathname === "/" ? [] : ["", ""]);
  if (url.pathname === "/robots.txt") return response.end("User-agent: *\nDisallow: /admin/\n");
  const picture =
    section === "photos" ? FLATS.flatMap((flat) => flat.photos).find(({ name }) => name === id) : undefined;
  if (picture) return response.setHeader("content-type", "image/jpeg").end(await photo(Number(id), picture.isTiny));
  const flat = section === "chushou" ? FLATS.find((one) => one.id === Number(id)) : undefined;
  if (flat && url.search) return response.writeHead(302, { location: url.pathname }).end();
  const html = flat ? detailPage(flat) : section === "house" ? listPage(Number(id)) : undefined;
  return html === undefined
    ? response.writeHead(404).end()
    : response.setHeader("content-type", "text/html").end(toGbk(design.isNew ? redesigned(html) : html));
}

/** Gives the site's address. */
export async function serveDemo(port: number): Promise<string> {
  const design = { isNew: false };
  const server = createServer(
    (request, response) =>
      void answer(URL.parse(request.url ?? "/", "http://localhost") ?? new URL("http://localhost/-"), response, design),
  );
  await once(server.listen(port, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
}
