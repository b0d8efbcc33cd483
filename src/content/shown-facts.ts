// What a product's page shows besides its price: labelled values, its buy button, and its stock.
import { once } from "../base/lazy.ts";
import type { Document } from "../document/document.ts";
import { textLines } from "../document/text/lines.ts";
import type { Element } from "../document/tree/nodes.ts";
import { isUnseen, visibleText } from "../document/tree/text.ts";
import type { Box } from "./boxes.ts";
import type { ShownPrice } from "./shown-price.ts";
import { BESIDE, COMMENTS, FRAME, OVERLAY } from "./marks.ts";

const NUMBER = String.raw`[ .-]?(?:number|no|nr|nummer|n[°º]|code|id|#)`;
const SKU_LABEL = String.raw`sku|(?:item|product|article|artikel|art|stock|catalog(?:ue)?|bestell|produkt)${NUMBER}|r[ée]f(?:[ée]rence|erencia|erência)?|c[óo]d(?:igo|ice|e)?(?: (?:del? |do )?(?:produ\w+|prodotto|articolo|article))?|kod(?: produktu| towaru)?|k[óo]d|šifra|артикул|код(?: товара)?|货号|品番|商品(?:编号|番号|コード)|상품번호`;
const CODE = String.raw`(?=[A-Z_./-]{0,20}\d)[A-Z\d][\w./-]{2,40}(?<![./-])`;
const CODE_IN_URL = /(?<=^|[^A-Za-z\d%]p?)(?=[A-Z]*\d)[A-Z\d]{5,30}(?![A-Za-z\d])/g;
const PRODUCT_INPUT = /^(sku|(products?|item|article)[-_]?(id|code|sku))$/i;
const BUY =
  /add.?to.?(cart|basket|bag)|buy.?(now|it)|warenkorb|panier|carrello|carrito|carrinho|winkelwagen|koszyk|košík|корзин|カート|购物车|장바구니|comprar/i;
const SOLD_OUT =
  /^\W*(out of stock|sold out|(currently |temporarily )?unavailable|no longer available|ausverkauft|(derzeit )?nicht (mehr )?verfügbar|épuisé|rupture de stock|(actuellement )?indisponible|esaurito|(attualmente )?non disponibile|agotado|no disponible|esgotado|uitverkocht|нет в наличии|售罄|在庫切れ|품절)(\W*$|[.!])/imu;
const SIGNS: Record<string, string> = {
  "€": "EUR",
  "£": "GBP",
  "₹": "INR",
  "₽": "RUB",
  "₩": "KRW",
  "₺": "TRY",
  "₪": "ILS",
  zł: "PLN",
  Kč: "CZK",
  R$: "BRL",
  US$: "USD",
};
const DOLLARS: Record<string, string> = { US: "USD", CA: "CAD", AU: "AUD", NZ: "NZD", MX: "MXN", SG: "SGD" };
/** How much text may lie between the headline and a notice that is about this product. */
const NEAR = 2500;

const labelled = (label: string, value: string): RegExp =>
  new RegExp(
    String.raw`(?<![\p{L}\d])(?:${label})\.?[ \u200e\u200f]*(?:[:#：\t\n-][\s:#\u200e\u200f]{0,8}|(?<!c[óo]d\w*|kod|код) )(${value})`,
    "iu",
  );
const [SKU, GTIN] = [
  labelled(SKU_LABEL, CODE),
  labelled("gtin(?:-?1[234])?|ean(?:-?13)?|upc|isbn(?:-?13)?", String.raw`\d[\d-]{7,16}`),
];
const BRAND =
  /^(?:brand|manufacturer|marke|hersteller|marque|marca|merk)[ \u200e\u200f]*[:\t][\s\u200e\u200f]*([^\t\n]{2,40})$/imu;

/** A `$` alone may be any country's, so it needs the page's region. */
export function currencyIn(price: string, locale: string): string | undefined {
  const code = /\b[A-Z]{3}\b/.exec(price)?.[0];
  if (code && Intl.supportedValuesOf("currency").includes(code)) return code;
  const sign = Object.keys(SIGNS).find((one) => price.replace(" $", "$").includes(one));
  return sign ? SIGNS[sign] : price.includes("$") ? DOLLARS[locale.slice(-2).toUpperCase()] : undefined;
}

export class ShownFacts {
  private readonly page: Document;
  private readonly boxes: () => Box[];
  private readonly headline: () => Box | undefined;

  constructor(page: Document, boxes: () => Box[], headline: () => Box | undefined) {
    this.page = page;
    this.boxes = boxes;
    this.headline = headline;
  }

  /** The page's text without its frame and other products, and where the headline is in that. */
  private readonly content = once(() => {
    const [top, head] = [this.boxes()[0] as Box, this.headline()];
    const apart = this.boxes().filter(
      (box) =>
        box.marks & (FRAME | BESIDE | COMMENTS | OVERLAY) &&
        !(head && box.index <= head.index && head.index < box.end) &&
        box.text < top.text / 2,
    );
    const leftOut = new Set(apart.map(({ element }) => element));
    const text = textLines(
      top.element,
      (element) => leftOut.has(element) || element.name === "select" || isUnseen(element),
    );
    return { text, start: Math.max(0, head ? text.indexOf(`${textLines(head.element)}\n`) : 0) };
  });

  private readonly buyButtons = once(() =>
    ["button", "input", "a"]
      .flatMap((name) => this.page.named(name))
      .filter((element) => element.attribute("type") !== "hidden" && element.end - element.index < 200)
      .filter((element) => {
        const says = `${element.attribute("id")} ${element.attribute("name")} ${element.attribute("class")} ${element.attribute("value")} ${visibleText(element)}`;
        return BUY.test(says) && (element.name !== "a" || /add|buy|btn|button/i.test(says));
      }),
  );

  /** For a page whose data does not say that it has a product. */
  offersOneProduct(price: ShownPrice | undefined): boolean {
    const hasId = (this.idInAddressAndForm() ?? this.labelledSku() ?? this.gtin()) !== undefined;
    if (!this.headline() || (price?.isOneOfMany && !hasId)) return false;
    return [price, hasId, this.buyButtons().length, this.isSoldOut(), this.brand()].filter(Boolean).length >= 2;
  }

  labelledSku(): string | undefined {
    return SKU.exec(this.content().text)?.[1];
  }

  gtin(): string | undefined {
    return GTIN.exec(this.content().text)?.[1];
  }

  brand(): string | undefined {
    return BRAND.exec(this.content().text)?.[1];
  }

  /** The codes in the page's address, the last first. A shop's own number for the product is often among them. */
  private readonly codesInAddress = once(() => {
    const { url } = this.page.facts;
    const links = this.page.named("link").filter((link) => link.attribute("rel") === "canonical");
    const metas = this.page.named("meta").filter((meta) => meta.attribute("property") === "og:url");
    return [links[0]?.attribute("href"), metas[0]?.attribute("content"), url].flatMap((written) => {
      const { pathname = "", search = "" } = URL.parse(written ?? "", url) ?? {};
      return ((pathname + search).match(CODE_IN_URL) ?? []).toReversed();
    });
  });

  idInAddressAndForm(): string | undefined {
    const values = new Set(this.page.named("input").map((input) => input.attribute("value")));
    return this.codesInAddress().find((code) => values.has(code));
  }

  idInAddressAndPage(): string | undefined {
    const source = this.page.tree?.markup.bytes ?? "";
    return this.codesInAddress().find((code) => this.content().text.includes(code) || source.includes(`"${code}"`));
  }

  idInForm(): string | undefined {
    const inputs = this.page.named("input").filter((input) => PRODUCT_INPUT.test(input.attribute("name") ?? ""));
    const [id, other] = new Set(inputs.map((input) => input.attribute("value")).filter(Boolean));
    return other === undefined ? id : undefined;
  }

  isInStock(): boolean | undefined {
    const [first] = this.buyButtons();
    if (this.isSoldOut() && (!first || first.attribute("disabled") !== undefined)) return false;
    return first ? true : undefined;
  }

  picture(): Element | undefined {
    const { index = 0 } = this.headline() ?? {};
    const images = this.boxes().filter(
      ({ element, parent }) =>
        element.name === "img" &&
        /product|main|zoom|gallery|landing/i.test(
          [element, parent?.element].map((one) => `${one?.attribute("class")} ${one?.attribute("id")}`).join(),
        ),
    );
    return images.toSorted((a, b) => Math.abs(a.index - index) - Math.abs(b.index - index))[0]?.element;
  }

  private isSoldOut(): boolean {
    const { text, start } = this.content();
    return SOLD_OUT.test(text.slice(Math.max(0, start - NEAR / 5), start + NEAR));
  }
}
