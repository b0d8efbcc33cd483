// `auto: product`: the page's own product, from its structured data and then from what it shows.
import { once } from "../base/lazy.ts";
import type { Document, Locale } from "../document/document.ts";
import { imageSource } from "../document/text/image-source.ts";
import { isUnseen } from "../document/tree/text.ts";
import { decimalMarkOf, readPrice } from "../values/number.ts";
import { isTable, type Item, toList, toText, type Value } from "../values/value.ts";
import { boxesIn, sumUp } from "./boxes.ts";
import { type Findings, firstOf, type Source } from "./findings.ts";
import { headingText, lettersOf, nameOfElement, PageData, plainTextOf } from "./page-data.ts";
import { findShownPrice } from "./shown-price.ts";
import { currencyIn, ShownFacts } from "./shown-facts.ts";

const GTIN_KEYS = ["gtin", "gtin13", "gtin14", "gtin12", "gtin8", "isbn"];
const MOST_IMAGES = 50;
/** Chinese, Japanese and Korean are taken two characters at a time. */
const WORD = /[\u3040-\ud7af]{2}|[^\s\u3040-\ud7af]{3,}/g;

/** Of several, the one that the page is named after. With many and none such, the page is a list. A shop shows the variant that the address names, or the first in stock. */
function ownProduct(data: PageData, url: string): Item | undefined {
  const own = data.things("Product", "ProductGroup", "IndividualProduct", "Book", "Vehicle", "Car");
  const all = data.allThings("Product");
  const headline = data.headline();
  const title = lettersOf(`${headline ? headingText(headline) : ""} ${data.windowTitle()}`);
  const names = new Set(all.map(({ name }) => plainTextOf(name)));
  const isNamed = ({ name }: Item): boolean => title.includes(lettersOf(plainTextOf(name) ?? "") || "\0");
  // The only product that a page describes may be one that it recommends.
  const isLikeTitle = ({ name }: Item): boolean => {
    const words = plainTextOf(name)?.match(WORD) ?? [];
    return !headline || words.length === 0 || words.some((word) => title.includes(lettersOf(word)));
  };
  const group = own.find(({ hasVariant }) => hasVariant !== undefined);
  const chosen = group ?? [...own, ...all].find(isNamed) ?? (names.size <= 2 ? own.find(isLikeTitle) : undefined);
  // A site may describe one product in several pieces.
  const pieces = own.filter(({ name }) => name === undefined || name === chosen?.name);
  const variants = toList(chosen?.hasVariant).filter(isTable);
  const addressesOf = (one: Item): (string | undefined)[] =>
    [one, ...offersOf(one)].map((part) => data.webUrl(part.url));
  const ownVariants = url.includes("?") ? variants.filter((one) => addressesOf(one).includes(url)) : [];
  const variant =
    (ownVariants.length === 1 ? ownVariants[0] : undefined) ??
    variants.find((one) => isInStock(offersOf(one)[0]?.availability)) ??
    variants[0];
  return chosen && (Object.assign({}, ...pieces.toReversed(), variant, chosen) as Item);
}

/** The offer that can be bought comes first, and an aggregate's own offers after it. */
function offersOf(product: Item | undefined): Item[] {
  const offers = toList(product?.offers)
    .filter(isTable)
    .flatMap((offer) => [offer, ...toList(offer.offers).filter(isTable)]);
  return offers.toSorted(
    (a, b) => Number(isInStock(b.availability) === true) - Number(isInStock(a.availability) === true),
  );
}

function isInStock(availability: Value | undefined): boolean | undefined {
  const word = lettersOf(toText(availability));
  if (/outofstock|soldout|discontinued|unavailable|^oos$/.test(word)) return false;
  return (
    /instock|available|limitedavailability|onlineonly|instoreonly|preorder|presale|backorder|madetoorder/.test(word) ||
    undefined
  );
}

export function readProduct(page: Document, { locale }: Locale): Findings | undefined {
  const data = new PageData(page);
  const [body] = page.named("body");
  if (!body) return undefined;
  const product = ownProduct(data, page.facts.url);
  const offers = product
    ? offersOf(product)
    : data.allThings("Offer").length === 1 && data.allThings("Product").length === 0
      ? data.allThings("Offer")
      : [];
  // Another tab may show another plan or variant.
  const boxes = once(() => sumUp(boxesIn(body, isUnseen)));
  const headline = once(() => boxes().find(({ element }) => element === data.headline()));
  const shownPrice = once(() => findShownPrice(boxes(), headline()));
  const shown = new ShownFacts(page, boxes, headline);
  const amountOf = (value: Value | undefined): number | undefined => {
    const text = plainTextOf(value) ?? "";
    const amount = /^\d+(\.\d+)?$/.test(text)
      ? Number(text)
      : readPrice(text, locale === undefined ? undefined : decimalMarkOf(locale), locale ?? page.language);
    return typeof amount === "number" && amount > 0 ? amount : undefined;
  };
  const fromOffers = <T>(read: (offer: Item) => T | undefined): T | undefined =>
    offers.map(read).find((value) => value !== undefined);
  const specified = (offer: Item): Item | undefined =>
    toList(offer.priceSpecification)
      .filter(isTable)
      .find(({ priceType }) => !/list|strike|msrp/i.test(toText(priceType)));
  const stated = (key: string): Source<string> => [`schema.org ${key}`, () => plainTextOf(product?.[key])];
  const meta = (...names: string[]): string | undefined => names.map((name) => data.meta(name)).find(Boolean);
  const statedPrice = firstOf<number>(
    [
      "schema.org offers",
      () =>
        fromOffers((offer) => amountOf(offer.price ?? specified(offer)?.price) ?? amountOf(offer.lowPrice)) ??
        amountOf(product?.price),
    ],
    [
      "meta product:price:amount",
      () => amountOf(meta("product:sale_price:amount", "product:price:amount", "og:price:amount")),
    ],
  );
  const isProduct =
    product !== undefined ||
    statedPrice() !== undefined ||
    (data.kind() === "product" && data.allThings("Product").length === 0) ||
    shown.offersOneProduct(shownPrice());
  if (!isProduct) return undefined;
  const gtinOf = (value: Value | undefined): string | undefined =>
    /^(\d{8}|\d{12,14})$/.exec(plainTextOf(value)?.replaceAll(/[ -]/g, "") ?? "")?.[0];
  const urlsOf = (values: (Value | undefined)[]): string[] =>
    [...new Set(values.flatMap((value) => data.webUrl(value) ?? []))].slice(0, MOST_IMAGES);
  return {
    url: firstOf(["the page's address", () => page.facts.url]),
    name: firstOf<string>(
      stated("name"),
      ["the headline", () => (headline() ? headingText(headline()?.element ?? body) : undefined)],
      ...data.fromMeta("og:title"),
      ["the title element", data.windowTitle],
    ),
    brand: firstOf<string>(stated("brand"), ...data.fromMeta("product:brand", "og:brand"), stated("manufacturer"), [
      "a label on the page",
      () => shown.brand(),
    ]),
    sku: firstOf<string>(
      stated("sku"),
      ["schema.org offers", () => fromOffers((offer) => plainTextOf(offer.sku))],
      ["a label on the page", () => shown.labelledSku()],
      ["the page's address and its form", () => shown.idInAddressAndForm()],
      ["schema.org productID", () => plainTextOf(product?.productID ?? product?.productGroupID)?.replace(/^sku:/i, "")],
      ...data.fromMeta("product:retailer_item_id", "sku", "product:sku"),
      ["the page's address", () => shown.idInAddressAndPage()],
      ["the page's form", () => shown.idInForm()],
      stated("mpn"),
    ),
    gtin: firstOf<string>(
      [
        "schema.org gtin",
        () => [product ?? {}, ...offers].flatMap((one) => GTIN_KEYS.map((key) => gtinOf(one[key]))).find(Boolean),
      ],
      ["a label on the page", () => gtinOf(shown.gtin())],
    ),
    price: once(() => {
      const { element = body, text } = statedPrice() ? {} : (shownPrice() ?? {});
      const value =
        text === undefined
          ? undefined
          : readPrice(text, locale === undefined ? undefined : decimalMarkOf(locale), locale ?? page.language);
      return statedPrice() ?? (value === undefined ? undefined : { value, origin: nameOfElement(element) });
    }),
    currency: firstOf<string>(
      [
        "schema.org offers",
        () =>
          fromOffers(
            (offer) =>
              /^[A-Z]{3}$/.exec(
                plainTextOf(offer.priceCurrency ?? specified(offer)?.priceCurrency)?.toUpperCase() ?? "",
              )?.[0],
          ),
      ],
      ...data.fromMeta("product:price:currency", "og:price:currency"),
      ["the price on the page", () => currencyIn(shownPrice()?.text ?? "", locale ?? page.language)],
    ),
    in_stock: firstOf<boolean>(
      ["schema.org offers", () => fromOffers((offer) => isInStock(offer.availability))],
      ["meta product:availability", () => isInStock(meta("product:availability", "og:availability"))],
      ["the page's buttons and notices", () => shown.isInStock()],
    ),
    description: firstOf<string>(stated("description"), ...data.fromMeta("og:description", "description")),
    image_urls: firstOf<string[]>(
      ["schema.org image", () => urlsOf(toList(product?.image))],
      ["meta og:image", () => urlsOf([data.meta("og:image")])],
      ["the picture by the headline", () => urlsOf(toList(shown.picture()).map(imageSource))],
    ),
  };
}
