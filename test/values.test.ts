import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { safePath } from "../src/stores/safe-path.ts";
import { readDate } from "../src/values/dates/date.ts";
import { compileExpression } from "../src/values/expression.ts";
import { decimalMarkOf, readNumber, readPrice } from "../src/values/number.ts";
import { Place } from "../src/schema/place.ts";
import { compileTemplate, compileUrlTemplate } from "../src/values/template.ts";
import { urlIdentity } from "../src/values/url.ts";

const place = new Place({ locate: () => "shop.yaml:1:1", report: ({ message }) => expect.fail(message) });

describe("numbers", () => {
  test.for([
    ["2,500.125", 2500.125],
    ["£0.085", 0.085],
    [",45 €", 0.45],
    ["CHF 3’400.50", 3400.5],
    ["1.299,00 €", 1299],
    ["88元", 88],
    ["￥１２８．５０", 128.5],
    ["1.5万元", 15_000],
    ["2,300万", 23_000_000],
    ["1亿2000万", 120_000_000],
    ["3万5", 35_000],
    ["1.299", 1299],
    ["1 299,90 zł", 1299.9],
    ["₹1,23,456.50", 123_456.5],
    ["Rs.500", 500],
    ["$.99", 0.99],
    ["12€50", 12.5],
    ["19,- €", 19],
    ["-$5.10", -5.1],
    ["$10-20", 10],
    ["2 for $5", 5],
    ["3 $4.50", 4.5],
    ["Save 20%: now 15 EUR", 15],
    ["3室2厅 450万", 4_500_000],
    ["١٢٫٥", 12.5],
    ["$1.25M", 1_250_000],
    ["1,2 Mio. €", 1_200_000],
    ["£450k", 450_000],
    ["₹45 Lakh", 4_500_000],
    ["£2.5m", 2_500_000],
    ["5kg for $3", 3],
    ["8千元", 8000],
    ["TOP 10 deal: 5 €", 5],
    ["Цена-500 руб.", 500],
    ["Free!", 0],
    ["Call us", undefined],
    ["1,\u200b299.50", 1299.5],
    ["118, 99 TL", 118.99],
    ["Now 118, 99 TL", undefined],
    ["35€ 99", 35.99],
    ["1.299€ 50", 1299.5],
    ["40% OFF", undefined],
    ["-40% 12,50", 12.5],
    ["Qty 3 € 5,00", 5],
    ["Size 42 € 120", undefined],
    ["10 € 12 €", 10],
    ["10-20 €", 10],
    ["1,5 млн руб.", 1_500_000],
    ["1.2.3", undefined],
  ])("the price in %s is %s", ([text, price]) => expect(readPrice(text, undefined)).toBe(price));

  test.for([
    ["1.299", ".", 1.299],
    ["1.299", ",", 1299],
    ["1,299", ".", 1299],
    ["1,299", ",", 1.299],
    ["4,5 of 5", ".", 4.5],
    ["4K screen", ".", undefined],
    ["1.2K views", ".", 1200],
    ["5m", ".", 5],
    ["1 1/2 cups", ".", 1.5],
    ["½ cup", ".", 0.5],
    ["৪২", ".", 42],
    ["1.5 million", ".", 1_500_000],
    ["SKU-123", ".", 123],
    ["−3 °C", ".", -3],
    ["89㎡", ".", 89],
    ["1.5e3", ".", 1500],
    ["12345678901234567890", ".", "12345678901234567890"],
    ["1，234", ".", 1234],
  ])("the number in %s, with the decimal mark %s, is %s", ([text, mark, number]) =>
    expect(readNumber(text, mark)).toBe(number),
  );

  test("any amount, as any of these locales writes it, reads back", async () => {
    const locales = fc.constantFrom(
      "en-US",
      "en-IN",
      "de-DE",
      "de-CH",
      "fr-FR",
      "pt-BR",
      "sv-SE",
      "zh-CN",
      "nl-NL",
      "pl-PL",
    );
    const property = fc.property(
      fc.integer({ min: -1e11, max: 1e11 }),
      locales,
      fc.constantFrom("USD", "EUR"),
      (cents, locale, currency) => {
        expect(readPrice((cents / 100).toLocaleString(locale, { style: "currency", currency }), undefined)).toBe(
          cents / 100,
        );
        expect(readNumber((cents / 1000).toLocaleString(locale), decimalMarkOf(locale))).toBe(cents / 1000);
      },
    );
    await fc.assert(property, { numRuns: 2000 });
  });
});

describe("dates", () => {
  test.for([
    ["2026-03-04", {}, "2026-03-04"],
    ["2026-03-04T10:20:30+02:00", {}, "2026-03-04T10:20:30+02:00"],
    ["2026-07-04 10:20", { timezone: "Europe/Paris" }, "2026-07-04T10:20:00+02:00"],
    ["Wed, 04 Mar 2026 10:20:30 GMT", {}, "2026-03-04T10:20:30Z"],
    ["Posted on March 4, 2026 at 3:15 pm", { timezone: "America/New_York" }, "2026-03-04T15:15:00-05:00"],
    ["2026年3月4日", {}, "2026-03-04"],
    ["发布时间：2026年3月4日 10:20", { timezone: "Asia/Shanghai" }, "2026-03-04T10:20:00+08:00"],
    ["4. März 2026", { locale: "de" }, "2026-03-04"],
    ["03/04/2026", {}, undefined],
    ["03/04/2026", { locale: "en-GB" }, "2026-04-03"],
    ["03/04/2026", { locale: "en-US" }, "2026-03-04"],
    ["25.12.2026", {}, "2026-12-25"],
    ["03|04|26", { format: "dd|MM|yy" }, "2026-04-03"],
    ["3 days ago", {}, "2026-06-12"],
    ["2 hours ago", {}, "2026-06-15T10:00:00Z"],
    ["yesterday", {}, "2026-06-14"],
    ["3天前", {}, "2026-06-12"],
    ["1772619630", {}, "2026-03-04T10:20:30Z"],
    ["1772619630500", {}, "2026-03-04T10:20:30.500Z"],
    ["2026年3月4日(水) 10:20", {}, "2026-03-04T10:20:00Z"],
    ["March 4, 2026 | 10:20", {}, "2026-03-04T10:20:00Z"],
    ["5月25日", {}, "2026-05-25"],
    ["03/04", {}, undefined],
    ["March 5, 2026 (1/2)", {}, undefined],
    ["03/04", { locale: "en-GB" }, "2026-04-03"],
    ["Wed Mar 04 10:20:30 CST 2026", { timezone: "Asia/Shanghai" }, "2026-03-04T10:20:30+08:00"],
    ["Sun cream", {}, undefined],
    ["2026-02-30", {}, undefined],
    ["January 24, 2019 – 2:00 PM", {}, "2019-01-24T14:00:00Z"],
    ["23.03.2020 - 18:37", { locale: "de" }, "2020-03-23T18:37:00Z"],
    ["am 5. März 2020 um 12:30 Uhr", { locale: "de" }, "2020-03-05T12:30:00Z"],
    ["5 de marzo del 2019", {}, "2019-03-05"],
    ["March 5, '26", {}, "2026-03-05"],
    ["15-Mar-17", {}, "2017-03-15"],
    ["Hace cerca de 23 horas", {}, "2026-06-14T13:00:00Z"],
    ["day after tomorrow", {}, "2026-06-17"],
    ["5 marca 2024", { locale: "pl" }, "2024-03-05"],
    ["hace 2 días", {}, "2026-06-13"],
    ["vor zwei Tagen", {}, "2026-06-13"],
    ["gestern um 14:30", {}, "2026-06-14T14:30:00Z"],
    ["Posted 3 hours ago by Ann", {}, "2026-06-15T09:00:00Z"],
    ["1 year, 2 months ago", {}, "2025-04-15"],
    ["/Date(1709649000000)/", {}, "2024-03-05T14:30:00Z"],
    ["5 July 2024 14:30 IST", { timezone: "Europe/Dublin" }, "2024-07-05T14:30:00+01:00"],
    ["5 July 2024 14:30 IST", { timezone: "Asia/Kolkata" }, "2024-07-05T14:30:00+05:30"],
    ["5 July 2024 14:30 IST", {}, undefined],
    ["July 5, 2024 2:30 PM Eastern Time", {}, "2024-07-05T14:30:00-04:00"],
    ["July 5, 2024 at 2 p.m. PT", {}, "2024-07-05T14:00:00-07:00"],
    ["July 5, 2024 2:30 PM Martian Time", {}, undefined],
    ["2024-03-05 下午3:00", {}, "2024-03-05T15:00:00Z"],
    ["17/06/2559", { locale: "th" }, "2016-06-17"],
    ["17/06/2559", {}, undefined],
    ["۱۵ اسفند ۱۴۰۲", {}, "2024-03-05"],
    ["令和6年3月5日", {}, "2024-03-05"],
    ["Dec 20", { format: "LLL d" }, "2025-12-20"],
    ["\u200f5\u200f/3\u200f/2024", { locale: "ar" }, "2024-03-05"],
    ["5 listopad 2024", {}, undefined],
    ...[
      "March 15-17",
      "March 15-17, 2024",
      "March 5, 2024 2:00 PM - 4:00 PM",
      "March 5, 2024 10:00-11:00",
      "March 2019",
      "2016年6月",
      "a week before March 5, 2024",
      "an hour and a half ago",
      "hace media hora",
      "2013 year",
      "Room 5",
      "Page 2 of 3",
      "Lot 12",
      "Buy now",
      "TBD",
      "14:30",
      "4.5",
      "1.2.3",
    ].map((text) => [text, {}, undefined]),
  ])("%s with %j is %s", ([text, settings, date]) =>
    expect(readDate(text, settings, "2026-06-15T12:00:00.000Z", "")?.iso).toBe(date),
  );

  const NOW = "2026-06-15T12:00:00.000Z";
  const locales = fc.constantFrom(
    ..."en-US en-GB en-IN en-CA de fr es es-MX it pt-BR nl sv da nb fi pl cs sk hu ro bg ru uk el tr he ar ar-EG fa hi bn ta th vi id ms ja ko zh zh-TW ca hr sr sl lt lv et sw".split(
      " ",
    ),
  );

  test("any moment, as Intl writes it in any of these locales and styles, reads back", async () => {
    const minutes = fc.integer({ min: Date.UTC(2001, 0) / 60_000, max: Date.UTC(2035, 0) / 60_000 });
    const styles = fc.record({
      dateStyle: fc.constantFrom("full", "long", "medium", "short"),
      timeStyle: fc.constantFrom(undefined, "short", "medium", "long"),
    });
    const misread = (await fc.sample(fc.tuple(locales, minutes, styles), { numRuns: 4000, unbiased: true })).flatMap(
      ([locale, minute, style]) => {
        const moment = new Date(minute * 60_000);
        const text = moment.toLocaleString(locale, { ...style, timeZone: "UTC" });
        const [read, iso] = [readDate(text, { locale }, NOW, "")?.iso, moment.toISOString()];
        return read === (style.timeStyle ? iso.replace(".000", "") : iso.slice(0, 10))
          ? []
          : `${locale} ${text} is not ${read}`;
      },
    );
    expect(misread.slice(0, 20)).toEqual([]);
  });

  test("so does any span", async () => {
    const units = { second: 1000, minute: 60_000, hour: 3_600_000, day: 86_400_000, week: 604_800_000 };
    const spans = fc.tuple(
      locales,
      fc.constantFrom(...Object.keys(units)),
      fc.integer({ min: -40, max: 40 }).filter(Boolean),
      fc.constantFrom("long", "short"),
      fc.constantFrom("auto", "always"),
    );
    const misread = (await fc.sample(spans, { numRuns: 4000, unbiased: true })).flatMap(
      ([locale, unit, amount, style, numeric]) => {
        const text = new Intl.RelativeTimeFormat(locale, { style, numeric }).format(amount, unit);
        const [read, iso] = [
          readDate(text, { locale }, NOW, "")?.iso,
          new Date(Date.parse(NOW) + amount * units[unit]).toISOString(),
        ];
        return read === (units[unit] < units.day ? iso.replace(".000", "") : iso.slice(0, 10))
          ? []
          : `${locale} ${text} is not ${read}`;
      },
    );
    expect(misread.slice(0, 20)).toEqual([]);
  });
});

describe("expressions", () => {
  const item = { e: null, n: 4, s: "a/b", tags: ["x"], rows: [{ p: 1 }, { p: null }, { p: 9 }] };
  const variables = { url: "http://a.test/?q=1" };
  test.for([
    ...["e > 1", "e < 1", 'e = "x"', "$exists(e)", "$boolean(e)", '$contains(e, "x")', "$contains(s, e)"].map(
      (source) => [source, false],
    ),
    ...['e != "x"', "e = null", "$not(e)", '$not($contains(e, "x"))', "n > 1 and $not(e > 1)"].map((source) => [
      source,
      true,
    ]),
    ...[
      "e * 2",
      "-e",
      "$uppercase(e)",
      "$string(e)",
      "$length(e)",
      "$substring(s, e)",
      'e ~> $split("/")',
      '$split(e, "/")[0]',
    ].map((source) => [source, null]),
    ["$count(e)", 0],
    ['e & "x"', "x"],
    ["e ?? n", 4],
    ['$split(s, "/")[-1]', "b"],
    ["rows[p > 5].p", 9],
    ["tags", ["x"]],
    ["$query.q", "1"],
    ["$map(rows, function($row) { $string($row.p) })", ["1", "9"]],
    ['$replace(s, /\\w/, "z")', "z/z"],
    ["$sum(rows.p)", 10],
    ["$max([e, n])", 4],
    ['$join([s, e], "+")', "a/b"],
    ["$exists([])", false],
    ['{"k": e}', { k: null }],
  ])("%s gives %j", async ([source, value]) =>
    expect(await compileExpression(source, place, {})(item, variables)).toEqual(value),
  );

  test("a real type error names the file's line", async () => {
    await expect(compileExpression("s + 1", place, {})(item, variables)).rejects.toThrow("shop.yaml:1:1: s + 1");
  });

  test.for([
    ["{{ e }}x", "x"],
    ["{{ n }}", 4],
    ['{{ {"a": {"b": n}} }}', { a: { b: 4 } }],
    ["{{ n }}/{{ tags }}", '4/["x"]'],
  ])("the template %s gives %j", async ([source, value]) => {
    expect(await compileTemplate(source, place, {})(item, variables)).toEqual(value);
  });

  test("a URL template escapes what it puts in a query, and gives a URL for each member of a list", async () => {
    const urls = (source) => compileUrlTemplate(source, place, {})({ q: "a&b=c #", ids: [1, 2], e: null }, variables);
    expect(await urls("/s/{{ ids }}?q={{ q }}")).toEqual(["/s/1?q=a%26b%3Dc%20%23", "/s/2?q=a%26b%3Dc%20%23"]);
    expect(await urls("/s?cursor={{ e }}")).toEqual([]);
  });
});

describe("properties", () => {
  const bytes = fc
    .uint8Array({ maxLength: 4 })
    .map((some) => Buffer.from(some).toString("hex").replaceAll(/../g, "%$&"));
  const query = fc.uniqueArray(fc.tuple(fc.constantFrom("a", "b", "c", "A"), bytes), { selector: ([name]) => name });
  const urlOf = (pairs) => `http://a.test/p?${pairs.map((pair) => pair.join("=")).join("&")}`;

  test("a URL's identity ignores the fragment and the order of parameters, and nothing else", async () => {
    await fc.assert(
      fc.property(query, query, (one, other) => {
        expect(urlIdentity(`${urlOf(one.toReversed())}#x`)).toBe(urlIdentity(urlOf(one)));
        expect(urlIdentity(urlOf(one)) === urlIdentity(urlOf(other))).toBe(
          String(one.map(String).toSorted()) === String(other.map(String).toSorted()),
        );
      }),
      { numRuns: 1000 },
    );
  });

  test("any text makes one valid file name of its own", async () => {
    const nasty = fc
      .array(
        fc.oneof(
          fc.constantFrom("..", "/", "\\", "CON", "nul.txt", ".", " ", ":", "\0", "图".repeat(90)),
          fc.string({ unit: "binary" }),
        ),
        { maxLength: 4 },
      )
      .map((parts) => parts.join(""));
    await fc.assert(
      fc.property(nasty, nasty, (one, other) => {
        const [root, folder, file, ...more] = safePath(["full/", "/", ".jpg"], [one, other]).split("/");
        expect([root, more, file.endsWith(".jpg")]).toEqual(["full", [], true]);
        for (const name of [folder, file]) {
          expect(name).not.toMatch(/^$|^\.|[. ]$|[\0-\x1f\\:*?"<>|]|^(con|nul|prn|aux|com\d|lpt\d)(\.|$)/i);
          expect(Buffer.byteLength(name)).toBeLessThan(240);
        }
        expect(safePath(["", ""], [one]) === safePath(["", ""], [other])).toBe(one === other);
      }),
      { numRuns: 1000 },
    );
  });
});
