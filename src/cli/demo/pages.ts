// The sample site's markup, in the classes that crawls/esf.yaml selects.
import { type Flat, FLATS, listing, PER_PAGE } from "./flats.ts";

const STYLE = `*{box-sizing:border-box}body{margin:0;font:15px/1.6 system-ui,"PingFang SC","Noto Sans CJK SC",sans-serif;color:#25303b;background:#f5f3ef}
header{background:#1f3a4d;color:#fff;padding:16px max(24px,50vw - 540px)}header a{color:inherit;font-size:21px;font-weight:700}header small{opacity:.7;margin-left:12px}
main{max-width:1128px;margin:auto;padding:24px}a{color:#1f3a4d;text-decoration:none}img{display:block;width:100%;aspect-ratio:4/3;object-fit:cover}
ul{list-style:none;margin:0;padding:0;display:grid;gap:20px;grid-template-columns:repeat(auto-fill,minmax(240px,1fr))}
li,article{background:#fff;border-radius:10px;overflow:hidden;box-shadow:0 1px 4px #0002}li p{margin:8px 14px}.title{font-weight:600}.facts{color:#6b7682;font-size:13px}
.price{color:#c8442c;font-size:22px;font-weight:700}.ex-vat{background:#fbe9d7;color:#9a5a12;border-radius:4px;padding:2px 8px;font-size:13px;margin-left:8px}
nav{text-align:center;margin:28px}nav a{background:#1f3a4d;color:#fff;border-radius:6px;padding:8px 18px;margin:0 12px}
article{padding:24px}.floatl{font-size:26px;font-weight:700}.photos{display:grid;gap:12px;grid-template-columns:repeat(3,1fr);margin-top:16px}.photos img{border-radius:8px}`;

function layout(title: string, body: string): string {
  return `<!DOCTYPE html>
<html lang="zh-CN"><head><meta http-equiv="Content-Type" content="text/html; charset=gb2312"><meta name="viewport" content="width=device-width">
<title>${title} - 样板二手房</title><style>${STYLE}</style></head>
<body><header><a href="/">样板二手房</a><small>runcrawl's sample site: every flat is invented</small></header>
<main>${body}</main>
<script>for (const image of document.querySelectorAll("img[data-src]")) image.src = image.dataset.src;</script></body></html>`;
}

const priceOf = ({ price }: Flat): string => (price === undefined ? "价格面议" : `${price}万元`);
const photoUrl = (name = ""): string => `/photos/${name}/800x600.jpg`;

export function listPage(page: number): string | undefined {
  const cards = listing(page).map(
    ({ flat, href }) => `
<li class="flat"><img src="${photoUrl(flat.photos[0]?.name)}" alt="">
  <p class="title"><a href="${href}">${flat.title}</a></p>
  <p class="facts"><span class="district">${flat.district}</span> · <span class="area">${flat.area}㎡</span></p>
  <p class="price">${priceOf(flat)}</p></li>`,
  );
  const previous = page > 1 ? `<a class="prev" href="/house/i${page - 1}/">上一页</a>` : "";
  const next = page * PER_PAGE < FLATS.length ? `<a class="next" href="/house/i${page + 1}/">下一页</a>` : "";
  return cards.length > 0
    ? layout(`第${page}页`, `<ul>${cards.join("")}</ul>\n<nav>${previous}第 ${page} 页${next}</nav>`)
    : undefined;
}

export function detailPage(flat: Flat): string {
  const photos = flat.photos.map(({ name }) => `<img class="loadimg" data-src="${photoUrl(name)}" alt="">`);
  return layout(
    flat.title,
    `<article>
<div class="floatl">${flat.title}</div>
<p><span class="price">${priceOf(flat)}</span>${flat.excludesVat ? '<span class="ex-vat">不含税</span>' : ""}</p>
<p class="facts"><span class="district">${flat.district}</span> · <span class="rooms">${flat.rooms}室1厅</span> · <span class="area">${flat.area}㎡</span></p>
<div class="photos">${photos.join("\n")}</div></article>`,
  );
}

const NEW_CLASSES: Record<string, string> = { flat: "card", floatl: "headline", price: "asking", next: "forward" };

/** The same page under other class names, to try `repair` on. */
export function redesigned(html: string): string {
  return html.replaceAll(/(?<=class="|\}\s?\.)\w+/g, (name) => NEW_CLASSES[name] ?? name);
}
