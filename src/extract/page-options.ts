import * as o from "../schema/options.ts";
import { moduleOption } from "../schema/module-option.ts";
import type { Value } from "../values/value.ts";
import { type Field, fieldTable, selectors, sourceOptions } from "./field-options.ts";
import { linkLoopOption } from "./loops.ts";
import { renderKeys } from "./render-options.ts";

const rows = (description: string) =>
  o.either(
    [o.filledText(), o.list(o.filledText(), { minItems: 1 }), o.keys(sourceOptions, o.exactlyOne("select", "jsonld"))],
    {
      description,
      expected: "a selector, or a table with `select` or `jsonld`",
    },
  );

const patterns = (description: string) =>
  o.oneOrList(o.filledText(), { description, expected: "a regular expression, or a list of them" });

export const formOption = o.table(
  o.shaped<Value>({ type: ["string", "number", "boolean", "null", "array"], items: o.scalar() }),
  {
    description: "Form fields to send. A list repeats the name, and `null` leaves it out.",
  },
);

export const headersOption = (description: string) =>
  o.table(o.scalar(), {
    description,
    propertyNames: { pattern: "^[!#$%&'*+.^_`|~0-9A-Za-z-]+$", expected: "a header's name, with no space or colon" },
  });

export const requestOptions = {
  method: o.choice(["GET", "POST", "PUT", "PATCH", "DELETE"], {
    description: "Default: `GET`, or `POST` with a body.",
  }),
  headers: headersOption("Headers for this request."),
  form: formOption,
  json: o.shaped<Value>({ type: ["object", "array"], description: "A JSON body." }),
};

export const filterOptions = {
  allow: patterns("Takes only URLs that match one of these."),
  deny: patterns("Leaves out URLs that match one of these."),
};

export const submitOption = o.filledText({
  description:
    "Selects a form, or one of its buttons. It is sent as a browser would, with `form` laid over its inputs.",
});

const linkOptions = {
  select: selectors("Selects links. An element gives its `href`."),
  url: o.filledText({
    description:
      "A URL template. A list in it gives a request for each member; if all that it inserts is empty, there is no link.",
  }),
  submit: submitOption,
  carry: fieldTable("Fields read from each row, or else from the page. They lead every item found beyond this link."),
  when: o.filledText({
    description: "An expression over the carried fields and the page's own. The link is taken only if it holds.",
  }),
  priority: o.whole({ description: "Higher goes first. The next page of a `merge` has 1.", default: 0 }),
  ...filterOptions,
  ...requestOptions,
};

const followKeys = o.keys(
  {
    to: o.filledText({ description: "The target's page type. Default: this one." }),
    each: rows("Selects rows. The link and `carry` are read from each."),
    for: linkLoopOption,
    inFolder: o.flag({
      description: "Takes only pages in the start page's folder, and takes a folder and its index.html for one page.",
    }),
    optional: o.flag({
      description: "A row whose link is missing or fails still gives an item, of its carried fields.",
    }),
    ...linkOptions,
  },
  o.exactlyOne("select", "url", "submit"),
);

const paginateKeys = o.keys(
  {
    param: o.filledText({
      description: "A query or body parameter to count up. Dots reach into a JSON body.",
    }),
    header: o.filledText({
      description: "A reply header that holds the next URL. `Link` follows its `rel=next`.",
    }),
    step: o.count({ description: "How much `param` grows a page.", default: 1 }),
    first: o.whole({
      description:
        "What `param` is taken to be when it is absent. Default: 1, or 0 if `step` is over 1 or the first page shows that it is page 0.",
    }),
    until: o.filledText({
      description:
        "An expression. The list ends at the first page for which it holds. It sees the page's last item, `carry`, `$status`, and `$new`, the number of the page's rows and links that no earlier run had.",
    }),
    max: o.count({ description: "The most pages in one list." }),
    merge: o.flag({
      description: "Makes one item of a page and its next pages: lists are joined, and otherwise the first value wins.",
    }),
    ...linkOptions,
  },
  { minProperties: 1 },
);

const followEntry = o.either([o.filledText(), followKeys], {
  expected: "a selector, or a table with `select`, `url` or `submit`",
  placeholder: "a",
});

export const pageSchema = o.keys(
  {
    auto: o.choice(["article", "product"], {
      description:
        "Finds the fields by itself. `article` gives the main content of any page, and `product` a shop's product.",
    }),
    fields: Object.assign(
      fieldTable(
        "The page gives one item of these fields, if any selector finds a value. Beside `auto`, `null` takes a field away.",
      ),
      { additionalProperties: { if: { type: "null" }, else: { $ref: "#/definitions/field" } } },
    ),
    each: rows("Selects rows: the page gives one item for each."),
    follow: o.oneOrList(followEntry, {
      description: "The links to follow. A bare selector is short for `{ select: … }`.",
      expected: "a list of links to follow",
    }),
    paginate: o.either([o.filledText(), paginateKeys], {
      description: "The next page of this type: a selector, or a request that is laid over this page's.",
      expected: "a selector or a table",
    }),
    once: o.flag({
      description: "A URL that an earlier finished run took is not fetched again. Its stored links are still followed.",
    }),
    reuse: o.flag({
      description:
        "A page that has not changed, by `ETag`, `Last-Modified` or a sitemap's `lastmod`, gives what it gave last time.",
    }),
    blocked: selectors(
      "A selector for the site's block or error page. A page that it matches is retried, and then has failed.",
    ),
    as: o.choice(["html", "xml", "json", "csv", "jsonl", "pdf"], {
      description:
        "How to read the reply, where its content type is wrong. In `csv` and `jsonl` each record is a row, with no `each`. A `pdf` becomes HTML, with a `section` a page and a `p` a block.",
    }),
    use: moduleOption({
      use: "Reads the page with your own code, which yields items and links.",
      module: "Its default export is `(options) => async function* (page)`.",
      adds: "The fields of its items, in the order of their columns. Others are added as they come.",
      example: "./product.js",
    }),
    render: o.either([o.flag(), renderKeys], { description: "Loads the page in Chromium first." }),
  },
  { placeholder: {} },
);

export const loginSchema = o.keys(
  {
    url: o.filledText({ description: "The login page or, with no `submit`, where to post `form` or `json`." }),
    submit: submitOption,
    form: formOption,
    json: requestOptions.json,
    headers: requestOptions.headers,
    check: o.filledText({
      description: "A selector that matches only when logged in. Needed unless there is a `token`.",
    }),
    token: o.shaped<Field>({
      $ref: "#/definitions/field",
      description:
        "Reads a token from the reply, as a field would. It is sent to the crawl's own domains as `Authorization: Bearer`, unless a header uses `{{ $token }}`. A 401 renews it.",
    }),
  },
  {
    required: ["url"],
    description: "Logs in before the first page, on resume, and when the session runs out.",
  },
);

export type PageOptions = o.Static<typeof pageSchema>;
export type FollowOptions = o.Static<typeof followKeys>;
export type PaginateOptions = o.Static<typeof paginateKeys>;
export type LoginOptions = o.Static<typeof loginSchema>;
export type RowOptions = NonNullable<PageOptions["each"]>;
export type RequestOptions = Pick<FollowOptions, keyof typeof requestOptions>;
