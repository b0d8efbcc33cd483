// The examples that `init` learns from, as the command line or a file gives them.
import { UsageProblem } from "../base/problem.ts";
import { suggest } from "../base/nearest.ts";
import { CrawlFileError } from "../plan/diagnostic.ts";
import { YamlFile } from "../plan/yaml-file.ts";
import type { Path } from "../schema/place.ts";
import { isWebUrl } from "../values/url.ts";
import { isTable, type Item, toList, type Value } from "../values/value.ts";

export interface WrittenExample {
  url: string;
  fields: Item;
}

/** Digits under such a name are no amount. */
const CODE = /(^|_)(id|sku|code|zip|postcode|isbn|ean|gtin|phone|no|number|version)$/i;
const MOST_EXAMPLES = 50;

export function exampleOfFlags(url: string, flags: string[]): WrittenExample {
  const values = new Map<string, Value[]>();
  for (const flag of flags) {
    const [, name, text] = /^\s*([^=]*[^=\s])\s*=\s*(\S.*)$/s.exec(flag) ?? [];
    if (name === undefined || text === undefined)
      throw new UsageProblem(`--example takes NAME=VALUE, not "${flag}".`, "Put a value that has spaces in quotes.");
    const isNumber = /^-?(0|[1-9]\d{0,8})(\.\d+)?$/.test(text) && !CODE.test(name);
    values.set(name, [...(values.get(name) ?? []), isNumber ? Number(text) : text]);
  }
  return {
    url,
    fields: Object.fromEntries([...values].map(([name, own]) => [name, own.length > 1 ? own : (own[0] ?? null)])),
  };
}

export function readExamples(path: string): WrittenExample[] {
  const file = new YamlFile(path);
  const refuse = (at: Path, message: string, fix?: string): CrawlFileError => {
    const { key, value } = file.find(Array.isArray(file.data) ? at : at.slice(1));
    const [start = 0, end = 0] = (key ?? value)?.range ?? [];
    return new CrawlFileError([file.diagnose(start, end, message, fix)]);
  };
  const examples = toList(file.data);
  if (examples.length === 0 || examples.length > MOST_EXAMPLES)
    throw refuse([], `This must be a list of 1 to ${MOST_EXAMPLES} examples, each with url and fields.`);
  return examples.map((example, index) => {
    if (!isTable(example)) throw refuse([index], "An example is a table with url and fields.");
    const { url, fields, ...rest } = example;
    for (const key of Object.keys(rest))
      throw refuse([index, key], `An example has no key "${key}".`, suggest(key, ["url", "fields"], "keys"));
    if (typeof url !== "string" || !isWebUrl(URL.parse(url)))
      throw refuse([index, "url"], "An example needs a url that starts with http:// or https://.");
    if (!isTable(fields))
      throw refuse([index, "fields"], "An example needs fields: a table from each name to its value on that page.");
    for (const [name, value] of Object.entries(fields))
      if (toList(value).some((member) => typeof member !== "string" && typeof member !== "number"))
        throw refuse(
          [index, "fields", name],
          "A value is a text, a number or a list of them, or null if the page has none.",
          "Give what the page shows, in quotes.",
        );
    return { url: new URL(url).href, fields };
  });
}
