// A reply's headers and cookies, and logins by token.
import { expect, test } from "vitest";
import { project } from "./support/command.ts";
import { jpeg } from "./support/pictures.ts";
import { ids, range, reply, serve, typed } from "./support/site.ts";

const json = (body, headers = {}) =>
  reply(200, { "content-type": "application/json", ...headers }, JSON.stringify(body));

test("headers page an API and reach every expression, also from the cache and a recording", async () => {
  const site = await serve({
    "/": ({ query: { page = "1" } }) =>
      json([{ id: page }], {
        "X-Total": "3",
        "set-cookie": [`csrf=${page}; Path=/`, "session=0123456789abcdefgh"],
        link: `</?page=0>; title="a, rel=next"; rel=prev${page < "3" ? `, </?page=${Number(page) + 1}>; rel="last next"` : ""}`,
      }),
  });
  const shop = project({
    start: site.url,
    pages: {
      page: { each: "$[*]", fields: { id: "$.id", csrf: "{{ $cookies.csrf }}" }, paginate: { header: "Link" } },
    },
    pipeline: [{ set: { total: "{{ $headers.`x-total` }}" } }],
  });
  const all = ["1", "2", "3"].map((id) => ({ id, csrf: id, total: "3" }));
  expect((await shop.ok(["--cache"])).items).toEqual(all);
  expect((await shop.command(["test", "shop.yaml", "--record"])).code).toBe(0);
  site.close();
  expect((await shop.ok(["--offline"])).items).toEqual(all);
  expect((await shop.command(["test", "shop.yaml"])).code).toBe(0);
  expect(Object.values(shop.json("shop.recording/items.json")).flat()).toEqual(expect.arrayContaining(all));
  expect(shop.read("shop.recording/recording.json")).not.toContain("session");
});

test.for([
  ["$headers.x-total", "$headers.`x-total`"],
  ["$headers.ETag", "$headers.`etag`"],
  ["$token", "only in a header"],
])("%s is refused with advice", async ([expression, advice]) => {
  const { code, stderr } = await project({
    start: "http://127.0.0.1:1/",
    pages: { page: { fields: { a: `{{ ${expression} }}` } } },
  }).run();
  expect([code, stderr]).toEqual([2, expect.stringContaining(advice)]);
});

/** Each token serves `life` requests. */
async function serveApi(life, header = "authorization") {
  const site = await serve({
    "/token": () =>
      site.isClosed
        ? reply(400)
        : typed("text/plain", JSON.stringify({ access_token: `tok-${++site.issued}-${(site.left = life)}-abcdef` })),
    "*": async ({ path, headers }) => {
      if (path === "/p/closed" || !headers[header]?.includes(`tok-${site.issued}-`) || site.left-- <= 0)
        return reply(401);
      return path === "/i.jpg" ? await jpeg() : { id: path.slice(3), image: "/i.jpg" };
    },
  });
  return Object.assign(site, { issued: 0, left: 0, isClosed: false });
}

const apiCrawl = (site, count, more = {}) => ({
  start: `${site.url}/p/{1..${count}}`,
  login: { url: `${site.url}/token`, json: { key: "hunter22" }, token: "$.access_token" },
  pages: { page: { fields: { id: "$.id", image_urls: "$.image" } } },
  ...more,
});

test("a token is renewed once for all waiting requests, goes to media, and is in no recording", async () => {
  const site = await serveApi(25);
  const shop = project(apiCrawl(site, 90, { pipeline: [{ images: { store: "images" } }] }));
  const { items } = await shop.ok();
  expect([ids(items), site.issued, items[0].images.length]).toEqual([range(90), 4, 1]);
  expect(site.requests.find(({ path }) => path === "/token")).toMatchObject({ body: '{"key":"hunter22"}' });
  await shop.command(["test", "shop.yaml", "--record"]);
  expect(
    shop
      .list("shop.recording")
      .map((name) => shop.read(`shop.recording/${name}`))
      .join(),
  ).not.toMatch(/tok-|hunter22/);
  expect((await shop.command(["test", "shop.yaml"])).code).toBe(0);
});

test("OAuth2's client credentials, with the token in a header of the site's own", async () => {
  const site = await serveApi(100, "x-token");
  const login = {
    url: site.url.replace("//", "//client:hunter22@") + "/token",
    form: { grant_type: "client_credentials" },
    token: "$.access_token",
  };
  const http = { headers: { "X-Token": "T {{ $token }}" } };
  await project(apiCrawl(site, 2, { login, http })).ok();
  expect(site.requests[0]).toMatchObject({
    body: "grant_type=client_credentials",
    headers: { authorization: `Basic ${btoa("client:hunter22")}` },
  });
  expect(site.requests.at(-1).headers["x-token"]).toMatch(/^T tok-1/);
});

test("a page that no token opens fails alone, and a token that cannot be renewed stops the run, resumably", async () => {
  const site = await serveApi(20);
  const shop = project({
    ...apiCrawl(site, 0),
    start: [`${site.url}/p/{1..30}`, `${site.url}/p/closed`],
    pipeline: [{ export: "out.jsonl" }],
  });
  const issue = site.routes["/token"];
  site.routes["/token"] = () => ((site.isClosed = site.issued > 0), issue());
  expect(await shop.run()).toMatchObject({
    code: 1,
    stats: { outcome: "stopped" },
    stderr: expect.stringContaining("The login failed"),
  });
  Object.assign(site, { isClosed: false }).routes["/token"] = issue;
  const { stderr, stats } = await shop.ok();
  expect([ids(shop.lines("out.jsonl")), stats.wasResumed]).toEqual([range(30), true]);
  expect(stderr).toContain("also with a new token");
});
