import { createHash } from "node:crypto";
import { existsSync, readFileSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import sharp from "sharp";
import { expect, test } from "vitest";
import { counts, project, withItems } from "./support/command.ts";
import { bmp, flat, jpeg, noisyJpeg, pixelAt, sizeOf } from "./support/pictures.ts";
import { range, redirect, reply, serve, typed } from "./support/site.ts";

const hash = (algorithm, data) => createHash(algorithm).update(data).digest("hex");
const CLEAR = { r: 0, g: 0, b: 0, alpha: 0 };

async function gallery(routes, options = {}, items = [{ image_urls: Object.keys(routes) }], stage = "images") {
  const shop = await withItems(items, [{ [stage]: { store: "store", ...options } }], {
    http: { retries: 0 },
    expect: { failed: "100%" },
  });
  Object.assign(shop.site.routes, routes);
  return shop;
}

test("an upright JPEG is stored byte for byte under Scrapy's path, with thumbnails that never enlarge", async () => {
  const photo = await jpeg(400, 200);
  const shop = await gallery({ "/a.jpg": photo }, { thumbs: { small: [50, 50], big: [270, 270], huge: [900, 900] } });
  const { items } = await shop.ok();
  const name = `${hash("sha1", `${shop.site.url}/a.jpg`)}.jpg`;
  const thumbs = { small: `thumbs/small/${name}`, big: `thumbs/big/${name}`, huge: `thumbs/huge/${name}` };
  expect(items[0].images).toEqual([
    {
      url: `${shop.site.url}/a.jpg`,
      path: `full/${name}`,
      checksum: hash("md5", photo),
      status: "downloaded",
      width: 400,
      height: 200,
      thumbs,
    },
  ]);
  expect(shop.bytes(`store/full/${name}`).equals(photo)).toBe(true);
  expect(await Promise.all(Object.values(thumbs).map((path) => sizeOf(shop.bytes(`store/${path}`))))).toEqual([
    "jpeg 50x25",
    "jpeg 270x135",
    "jpeg 400x200",
  ]);
  expect(shop.list("store")).toHaveLength(4);
});

test("anything else is turned upright, laid on white and converted", async () => {
  const clear = () => flat(200, 200, CLEAR, 4);
  const whole = await noisyJpeg(200, 200);
  const shop = await gallery(
    {
      "/rgba": await clear().png().toBuffer(),
      "/palette": await clear().png({ palette: true }).toBuffer(),
      "/gif": await clear().gif().toBuffer(),
      "/webp": await clear().webp().toBuffer(),
      "/turned": await flat(200, 100).jpeg().withMetadata({ orientation: 6 }).toBuffer(),
      "/cmyk": await flat(200, 200).toColourspace("cmyk").jpeg().toBuffer(),
      "/bmp.jpg": bmp(200, 200),
      // Stray bytes between two segments.
      "/odd": Buffer.concat([
        whole.subarray(0, 4 + whole.readUInt16BE(4)),
        Buffer.from([0, 0, 0]),
        whole.subarray(4 + whole.readUInt16BE(4)),
      ]),
    },
    { minHeight: 150, path: "{{ $file.name }}.jpg" },
  );
  expect((await shop.ok()).items[0].images).toHaveLength(8);
  for (const name of ["rgba", "palette", "gif", "webp"])
    expect(await pixelAt(shop.bytes(`store/${name}.jpg`), 9, 9)).toEqual([255, 255, 255]);
  expect([await sizeOf(shop.bytes("store/turned.jpg")), await sizeOf(shop.bytes("store/bmp.jpg"))]).toEqual([
    "jpeg 100x200",
    "jpeg 200x200",
  ]);
  expect((await pixelAt(shop.bytes("store/bmp.jpg"), 9, 9))[2]).toBeGreaterThan(250);
  expect((await sharp(shop.bytes("store/cmyk.jpg")).metadata()).space).toBe("srgb");
});

test("all eight EXIF orientations come out upright", async (context) => {
  const folder = join(process.env.RUNCRAWL_TEST_DATA ?? "", "exif");
  context.skip(!process.env.RUNCRAWL_TEST_DATA || !existsSync(folder), "RUNCRAWL_TEST_DATA names no folder with exif/");
  const shop = await gallery(
    Object.fromEntries(range(8).map((n) => [`/${n}`, readFileSync(join(folder, `Landscape_${n}.jpg`))])),
    { thumbs: { t: [90, 90] } },
  );
  const paths = (await shop.ok()).items[0].images.flatMap(({ path, thumbs }) => [path, thumbs.t]);
  const sketches = await Promise.all(
    paths.map((path) =>
      sharp(shop.bytes(`store/${path}`))
        .resize(6, 4, { fit: "fill" })
        .greyscale()
        .raw()
        .toBuffer(),
    ),
  );
  expect(sketches).toHaveLength(16);
  for (const sketch of sketches)
    expect(Math.max(...sketch.map((value, index) => Math.abs(value - sketches[0][index])))).toBeLessThan(35);
});

test("a bad image costs only itself, and leaves nothing on disk", async () => {
  const whole = await noisyJpeg(300, 300);
  const pixel = `data:image/gif;base64,${(await flat(1, 1).gif().toBuffer()).toString("base64")}`;
  const vast = Buffer.from('<svg xmlns="http://www.w3.org/2000/svg" width="20000" height="20000"/>');
  const routes = {
    "/half": whole.subarray(0, whole.length / 2),
    "/html": "<h1>Log in</h1>",
    "/gone": reply(404),
    "/empty": Buffer.alloc(0),
    "/tiny": await jpeg(50, 50),
    "/vast": vast,
  };
  const shop = await gallery({ ...routes, "/ok": whole }, { minWidth: 110, required: true }, [
    { image_urls: [...Object.keys(routes), pixel] },
    { image_urls: "/ok" },
  ]);
  const { items, stats } = await shop.ok();
  expect([items.length, shop.list("store").length, counts(stats.stages[0].dropped)]).toEqual([
    1,
    1,
    { "no images": 1 },
  ]);
  expect(counts(stats.stages[0].media.leftOut)).toEqual({
    "a damaged or incomplete image": 1,
    "not an image": 2,
    "HTTP 404 Not Found": 1,
    "too small": 2,
    "more than 150 megapixels": 1,
  });
});

test("a URL is fetched once, with redirects and a Referer, and lands in each item's folder", async () => {
  const photo = await jpeg();
  const titles = ["A/B: why?", "A:B/ why?", "Wait...", "CON", "", "图".repeat(100), "../../up"];
  const routes = {
    "/a.jpg": redirect("/cdn.jpg"),
    "/cdn.jpg": ({ headers }) => (headers.referer ? photo : reply(403)),
  };
  const shop = await gallery(
    routes,
    { path: "{{ title }}/{{ $file.index }}.jpg", thumbs: { t: [9, 9] } },
    titles.map((title) => ({ title, image_urls: ["/a.jpg"] })),
  );
  const paths = (await shop.ok()).items.map(({ images }) => images[0].path);
  expect([shop.site.hits("/a.jpg"), new Set(paths).size]).toEqual([1, 7]);
  for (const path of paths) expect(path).toMatch(/^[^/.][^/]*\/1\.jpg$/);
  expect(shop.list("store")).toEqual([...paths, ...paths.map((path) => `thumbs/t/${path}`)].toSorted());
});

test("two different files never share a path, in this run or the next", async () => {
  const shop = await gallery(
    {
      "/a/1.jpg": await jpeg(9, 9, "red"),
      "/b/1.jpg": await jpeg(9, 9, "blue"),
      "/c/1.jpg": await jpeg(9, 9, "green"),
    },
    { path: "{{ $file.name }}.jpg" },
  );
  const stored = async () => (await shop.ok()).items[0].images.map(({ path, checksum }) => ({ path, checksum }));
  const first = await stored();
  expect(first.map(({ path }) => hash("md5", shop.bytes(`store/${path}`)))).toEqual(
    first.map(({ checksum }) => checksum),
  );
  expect(await stored()).toEqual(first);
  rmSync(shop.path(".runcrawl"), { recursive: true });
  expect(await stored()).toEqual(first);
});

test("the next run fetches only what has expired or gone, and makes what is missing", async () => {
  const photo = await jpeg();
  const shop = await gallery(
    { "/kept": photo, "/old": photo, "/deleted": photo },
    { path: "{{ $file.name }}.jpg", expires: "30d", thumbs: { a: [20, 20] } },
  );
  await shop.ok();
  utimesSync(shop.path("store/old.jpg"), new Date(0), new Date(Date.now() - 31 * 86_400_000));
  rmSync(shop.path("store/deleted.jpg"));
  shop.crawl.pipeline[0].images.thumbs = { a: [40, 40], b: [8, 8] };
  shop.write("shop.yaml", shop.crawl);
  expect((await shop.ok()).items[0].images.map(({ status }) => status)).toEqual([
    "uptodate",
    "downloaded",
    "downloaded",
  ]);
  expect([
    shop.site.hits("/kept"),
    await sizeOf(shop.bytes("store/thumbs/a/kept.jpg")),
    await sizeOf(shop.bytes("store/thumbs/b/kept.jpg")),
  ]).toEqual([1, "jpeg 40x30", "jpeg 8x6"]);
});

test("format and quality", async () => {
  const routes = {
    "/a": await sharp(await noisyJpeg(200, 200))
      .png()
      .toBuffer(),
  };
  const stored = async (options) => {
    const shop = await gallery(routes, { ...options, thumbs: { t: [20, 20] } });
    const [{ path, thumbs }] = (await shop.ok()).items[0].images;
    return {
      ending: path.split(".")[1],
      bytes: shop.bytes(`store/${path}`),
      thumb: await sizeOf(shop.bytes(`store/${thumbs.t}`)),
    };
  };
  const [rough, fine] = [await stored({ format: "webp", quality: 10 }), await stored({ format: "webp", quality: 95 })];
  expect([rough.ending, rough.thumb, rough.bytes.length < fine.bytes.length]).toEqual(["webp", "webp 20x20", true]);
  expect(await stored({ format: "original" })).toEqual({ ending: "png", bytes: routes["/a"], thumb: "png 20x20" });
});

test("files get short names that end by their content", async () => {
  const pdf = Buffer.from(`%PDF-1.4\n${"x".repeat(5000)}`);
  const routes = {
    "/a/1.jpg": await jpeg(),
    "/b/1.jpg": await flat(9, 9).png().toBuffer(),
    "/get.php?id=1": pdf,
    [`/data.csv?${"q".repeat(300)}`]: reply(200, { "content-encoding": "gzip" }, gzipSync("a,b")),
    "/named": reply(200, { "content-disposition": "attachment; filename*=UTF-8''..%2F%E6%8A%A5%E5%91%8A.txt" }, "text"),
    "/login.pdf": "<h1>Log in</h1>",
    "/big": typed("text/plain", "x".repeat(30_000)),
    "/bomb": reply(200, { "content-encoding": "gzip" }, gzipSync("x".repeat(90_000))),
    "/cut": (_, response) => (
      response.writeHead(200, { "content-length": 900 }).write("x", () => response.destroy()),
      null
    ),
  };
  const shop = await gallery(
    routes,
    { maxSize: "20kB", path: "{{ $file.name }}.{{ $file.ext }}" },
    [{ file_urls: Object.keys(routes) }],
    "files",
  );
  const { items, stats } = await shop.ok();
  const paths = items[0].files.map(({ path }) => path);
  expect(paths).toEqual(["1.jpg", "1.png", "get.pdf", "data.csv", expect.stringMatching(/^_\._报告-\w{8}\.txt$/)]);
  expect([shop.list("store"), shop.read("store/data.csv"), items[0].files[2].checksum]).toEqual([
    paths.toSorted(),
    "a,b",
    hash("md5", pdf),
  ]);
  expect(counts(stats.stages[0].media.leftOut)).toEqual({
    "a web page, not a .pdf file": 1,
    "larger than 20kB": 2,
    "the reply was cut short": 1,
  });
});

test("a store that cannot be written stops the run before the first page", async () => {
  const shop = await gallery({ "/a": await jpeg() }, { store: "shop.yaml/images" });
  expect(await shop.run()).toMatchObject({
    code: 1,
    stderr: "Cannot write to shop.yaml/images: a part of its path is a file.\n",
  });
  expect(shop.site.requests).toEqual([]);
});

test.for([
  ["Pr\xe9sentation.pdf", "Présentation.pdf"],
  ["Pr%C3%A9sentation 100%.pdf", "Présentation 100%.pdf"],
])("a download called %s is named as a browser names it", async ([sent, name]) => {
  const site = await serve({
    "/": "<a href=/get></a>",
    "/get": reply(200, { "content-disposition": `attachment; filename="${sent}"` }, Buffer.from("%PDF-1.4")),
  });
  const { items } = await project({
    start: site.url,
    pages: { page: { fields: { file_urls: "a::attr(href)" } } },
    pipeline: [{ files: { store: "files", path: "{{ $file.name }}" } }],
  }).ok();
  expect(items[0].files[0].path).toContain(name.slice(0, -4));
});
