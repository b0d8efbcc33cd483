// A shop as sites really serve one: in a frame, as pages or as an API, with each kind of paging.
import { range, serve } from "./site.ts";

export const FRAMES = {
  plain: (main, title = "Shop") =>
    `<title>${title}</title><header><a href=/>Home</a> <span class=cart>No products in the cart.</span></header><main>${main}</main><footer>© Shop</footer>`,
  rich: (main, title = "Tienda") =>
    `<!doctype html><html><head><title>${title}</title><link rel=stylesheet href=/site.css></head><body><div id=top class="bar dark"><nav class=menu><ul><li><a href=/a>Ofertas</a><li><a href=/b>Ayuda</a></ul></nav><form action=/login method=post><input type=password></form></div><div class=wrap><aside class=side><h3>Marcas</h3></aside><section class=content>${main}</section></div><div class=foot>Aviso legal</div>`,
};

/**
 * `site.count` products, `size` a page. `site.intercept(kind, number, healthy)` may answer in the place of a list page,
 * a product or a sitemap.
 */
export async function serveStore({
  count,
  size = 10,
  paging = "linked",
  isJson = false,
  frame = FRAMES.plain,
  ending = "<ul class=items></ul>",
  hasPager = paging === "linked",
}) {
  const list = ({ query }) => {
    const page = Number(query.page ?? query.after?.slice(1) ?? 1);
    const ids = site.ids().slice((page - 1) * size, page * size);
    const hasMore = page * size < site.count;
    const json = {
      status: "ok",
      items: ids.map((id) => ({ id, url: `/p/${id}` })),
      next:
        paging === "counted"
          ? undefined
          : paging === "cursor"
            ? ids.length === size
              ? `c${page + 1}`
              : null
            : hasMore
              ? `/list?page=${page + 1}`
              : null,
    };
    const rows = ids.map((id) => `<li class=item><a href=/p/${id}>${id}</a></li>`).join("");
    const pager =
      hasPager && hasMore ? `<nav class=pager><a class=next href="/list?page=${page + 1}">Next</a></nav>` : "";
    const html = frame(`<h1>Products</h1>${rows ? `<ul class=items>${rows}</ul>${pager}` : ending}`);
    return site.intercept("list", page) ?? (isJson ? json : html);
  };
  const site = await serve({
    "/list": list,
    "/sitemap.xml": () =>
      `<sitemapindex>${range(Math.ceil(site.count / size))
        .map((page) => `<sitemap><loc>${site.url}/map?page=${page}</loc></sitemap>`)
        .join("")}</sitemapindex>`,
    "/map": ({ query: { page } }) =>
      site.intercept("list", Number(page)) ??
      `<urlset>${site
        .ids()
        .slice((page - 1) * size, page * size)
        .map((id) => `<url><loc>${site.url}/p/${id}</loc></url>`)
        .join("")}</urlset>`,
    "/maintenance": "<title>Back soon</title><h1>Wir sind gleich zurück</h1>",
    "/": () => frame("<h1>Welcome</h1>"),
    "*": ({ path }) => {
      const id = Number(path.slice(3));
      return site.intercept("product", id) ?? (isJson ? { id, price: 5 } : frame(`<h1>${id}</h1><p class=price>5</p>`));
    },
  });
  const paginate = {
    linked: isJson ? "$.next" : "a.next",
    counted: { param: "page" },
    cursor: { carry: { _next: "$.next" }, url: "/list?after={{ _next }}" },
  }[paging];
  const product = { fields: isJson ? { id: "$.id", price: "$.price" } : { id: "h1", price: ".price" } };
  const base = { http: { retries: 0 }, pipeline: [{ export: "out.jsonl" }] };
  const follow = { select: isJson ? "$.items[*].url" : ".item a", to: "product" };
  const rows = isJson ? { each: "$.items[*]", fields: { id: "$.id" } } : { each: ".item", fields: { id: "a" } };
  return Object.assign(site, {
    count,
    ids: () => range(site.count),
    intercept: () => undefined,
    /** With `depth` 1 the items are the list's rows, and with 2 the products' pages. */
    crawl: (depth, more = {}) =>
      paging === "sitemap"
        ? { ...base, start: { sitemap: `${site.url}/sitemap.xml` }, pages: { product }, ...more }
        : {
            ...base,
            start: `${site.url}/list`,
            pages: depth === 1 ? { list: { ...rows, paginate } } : { list: { follow, paginate }, product },
            ...more,
          },
  });
}
