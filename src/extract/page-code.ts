// Runs a page type's `use` module, and takes what it yields as the page's items and links.
import type * as Cheerio from "cheerio";
import { digest } from "../base/hash.ts";
import { lazy, nodeHttp, once } from "../base/lazy.ts";
import { suggest } from "../base/nearest.ts";
import { MachineProblem, Problem } from "../base/problem.ts";
import { blame, importUserModule, type UserModule } from "../base/user-code.ts";
import type { Document } from "../document/document.ts";
import { decode } from "../document/encoding.ts";
import { parseLooseJson } from "../document/loose-json.ts";
import { cheerioNodesOf } from "../document/tree/cheerio-nodes.ts";
import { moduleOptionsOf } from "../schema/module-option.ts";
import { formatCount } from "../values/units.ts";
import { requestKey, trimFor } from "../values/url.ts";
import { isEmpty, isTable, type Item, type Value } from "../values/value.ts";
import { makesVariants, orNothing, type PageType } from "./follow.ts";
import { type Link, usableUrl } from "./links.ts";
import { MAX_LINKS } from "./loops.ts";
import type { PageShape } from "./page-graph.ts";
import type { LinkOptions, Page, PageLink, PageModule, PageReader } from "./page-module.ts";
import type { RequestOptions } from "./page-options.ts";
import type { PageInput } from "./page.ts";
import { buildRequest } from "./request.ts";

const cheerio = lazy<typeof Cheerio>("cheerio");
const LINK_KEYS = ["to", "carry", "priority", "optional", "method", "headers", "form", "json"];

/** As the item will be stored: a Date becomes text, and `undefined` an empty field. */
function plain(value: unknown): Value {
  const json = JSON.stringify(value, (name, member: unknown) => {
    if (
      member instanceof Promise ||
      typeof member === "function" ||
      member instanceof Map ||
      member instanceof Set ||
      (isTable(member) && "cheerio" in member)
    )
      throw new TypeError(
        `${name || "what it yields"} is not data, but ${member instanceof Promise ? "a promise" : "an object or function"} that JSON cannot hold`,
      );
    return member ?? null;
  });
  return JSON.parse(json) as Value;
}

class YieldedLink implements PageLink {
  readonly url: string;
  /** Absent if the URL cannot be fetched, which has been noted. */
  readonly link: Link | undefined;

  constructor(url: string, link?: Link) {
    this.url = url;
    this.link = link;
  }
}

function checkLink(url: unknown, options: LinkOptions, types: Map<string, PageShape>): void {
  const { to, method = "GET", headers = {}, priority = 0, carry = {} } = options;
  const unknown = Object.keys(options).find((key) => !LINK_KEYS.includes(key));
  if (typeof url !== "string" && !(url instanceof URL))
    throw new TypeError(`follow needs a URL, and got ${String(url)}`);
  if (unknown) throw new TypeError(`follow has no option ${unknown}. ${suggest(unknown, LINK_KEYS, "options")}`);
  if (to !== undefined && !types.has(to))
    throw new TypeError(`there is no page type "${to}". ${suggest(to, types.keys(), "page types")}`);
  if (!/^(GET|POST|PUT|PATCH|DELETE)$/.test(method)) throw new TypeError(`follow cannot send ${method}`);
  if (!Number.isInteger(priority) || !isTable(carry))
    throw new TypeError("follow's priority is a whole number, and its carry an object");
  if (options.json && (options.form || options.method === "GET"))
    throw new TypeError("a request with json has no form, and is no GET");
  for (const name of Object.keys(headers)) nodeHttp().validateHeaderName(name);
}

function pageFor(
  type: PageType,
  shapes: Map<string, PageShape>,
  input: PageInput,
  document: Document,
  onLink: () => void,
): Page {
  const { body, facts, carry = {} } = input;
  const text = once(() => decode(body));
  const made = {
    headers: once(input.headers),
    carry: once(() => structuredClone(carry)),
    json: once(() => {
      const value = document.syntax === "json" ? document.root : parseLooseJson(text());
      if (value instanceof Problem) throw new SyntaxError("the reply is not JSON");
      return value;
    }),
    $: once(() =>
      cheerio().load(
        document.syntax === "html" && document.tree ? (cheerioNodesOf(document.tree.root) as never) : text(),
        { xml: document.syntax === "xml", baseURI: facts.url, scriptingEnabled: false },
      ),
    ),
  };
  return {
    url: facts.url,
    status: facts.status,
    bytes: input.bytes,
    get headers() {
      return made.headers();
    },
    get carry() {
      return made.carry();
    },
    get text() {
      return text();
    },
    get json() {
      return made.json();
    },
    get $() {
      return made.$();
    },
    follow(written, options = {}) {
      checkLink(written, options, shapes);
      const trim = trimFor(shapes.get(options.to ?? type.name)?.renders);
      const url = usableUrl(document.resolve(String(written)), String(written), document.notes, trim);
      if (url === undefined) return new YieldedLink(String(written));
      onLink();
      const { to = type.name, priority, optional, carry: own, ...sent } = options;
      const request = buildRequest({ url }, sent as RequestOptions, document.encoding);
      const carried = orNothing({ ...carry, ...(plain(own ?? {}) as Item) });
      const variant =
        carried && makesVariants(type.name, to, own !== undefined, shapes)
          ? digest(JSON.stringify(carried))
          : undefined;
      return new YieldedLink(url, {
        ...request,
        to,
        key: requestKey(to, request),
        priority,
        optional,
        carry: carried,
        variant,
      });
    },
  };
}

async function* withNoReturn(yields: ReturnType<PageReader>): AsyncGenerator {
  const returned: unknown = yield* yields;
  if (typeof returned === "object" && returned !== null)
    throw new TypeError("it returns an object, which it must yield");
}

export interface PageCode {
  /** Throws what stops the run, since no page could do better. */
  load(): Promise<PageReader>;
  read(input: PageInput, document: Document): Promise<{ items: Item[]; links: Link[] }>;
}

export function compilePageCode(
  type: PageType,
  shapes: Map<string, PageShape>,
  module: UserModule | undefined,
): PageCode {
  const { options = {}, adds = [] } = moduleOptionsOf(type.options.use ?? "");
  const blank = Object.fromEntries([...type.shape.carried.keys(), ...adds].map((name) => [name, null]));
  const load = once(async (): Promise<PageReader> => {
    if (!module) throw new MachineProblem("A worker runs no code.");
    try {
      const { default: create } = (await importUserModule(module)) as { default?: PageModule };
      const reader = typeof create === "function" && (await create(structuredClone(options)));
      if (typeof reader !== "function")
        throw new TypeError("its default export must be (options) => async function* (page)");
      return reader;
    } catch (error) {
      throw new MachineProblem(blame(module, error).message);
    }
  });
  const itemOf = (yielded: unknown, carry: Item = {}): Item => {
    const own = plain(yielded);
    if (!isTable(own)) throw new TypeError("it may yield only objects, and what page.follow gives");
    const item = { ...blank, ...carry, ...own };
    for (const name in carry) if (isEmpty(item[name])) item[name] = carry[name] ?? null;
    return item;
  };
  return {
    load,
    async read(input, document) {
      const reader = await load();
      const [items, links]: [Item[], Link[]] = [[], []];
      let linksMade = 0;
      try {
        const page = pageFor(type, shapes, input, document, () => linksMade++);
        const yields = reader(page);
        if (yields instanceof Promise) yields.catch(() => undefined);
        if (!(Symbol.asyncIterator in Object(yields) || Symbol.iterator in Object(yields)))
          throw new TypeError("the page's function must be a generator: async function* (page)");
        for await (const yielded of withNoReturn(yields)) {
          if (!(yielded instanceof YieldedLink)) items.push(itemOf(yielded, input.carry));
          else if (yielded.link) links.push(yielded.link);
          if (items.length + links.length > MAX_LINKS)
            throw new RangeError(`it yields more than ${formatCount(MAX_LINKS)} times`);
        }
        if (linksMade > 0 && links.length === 0)
          throw new TypeError("it calls page.follow, but does not yield what that gives");
      } catch (error) {
        throw blame(module as UserModule, error);
      }
      return { items, links };
    },
  };
}
