// The crawl file's schema, assembled from each part's own options.
import { domainsSchema, hostSchema, httpSchema, limitsSchema, orderSchema, startSchema } from "../engine/options.ts";
import { fieldSchema, localeOptions } from "../extract/field-options.ts";
import { loginSchema, pageSchema } from "../extract/page-options.ts";
import { type StageName, STAGES } from "../stages/index.ts";
import * as o from "../schema/options.ts";
import { notifySchema } from "./plan-notify.ts";

type StageSchemas = { [Name in StageName]: (typeof STAGES)[Name]["schema"] };

const stageEntry = o.keys(
  {
    ...(Object.fromEntries(Object.entries(STAGES).map(([name, { schema }]) => [name, schema])) as StageSchemas),
    when: o.filledText({
      description: "An expression. Items for which it does not hold pass the stage untouched.",
      expected: "an expression",
    }),
    from: o.oneOrList(o.filledText(), { description: "Page types. Items from any other pass the stage untouched." }),
  },
  { ...o.exactlyOne(...Object.keys(STAGES)), expected: "a stage with its options, such as dedupe: { key: url }" },
);

export const expectSchema = o.keys(
  {
    items: o.whole({
      minimum: 0,
      description:
        "The fewest items to export. Default: 1. A crawl that gives only what is new need only find one, new or not.",
    }),
    filled: o.table(o.share(), {
      description: "From a field to the share of exported items in which it must have a value.",
    }),
    failed: o.share({
      description:
        "The largest share that may fail: of each page type, of sitemaps, of all requests, and of items. A 404 or 410 on a followed link counts only if most of them are. With a Redis start, any share may fail unless this is set.",
      default: "10%",
    }),
    ofLastRun: o.share({
      description:
        "The run must find this share of what the last good run found, and fill this share of each field that was filled in 90% then. `0%` turns it off.",
      default: "50%",
    }),
  },
  { description: "If one of these is unmet, the run has failed and publishes nothing." },
);

export const crawlSchema = o.keys(
  {
    name: o.text({
      pattern: '^[^./\\\\:*?"<>|\\s][^/\\\\:*?"<>|\\n]{0,99}$',
      description: "Names the crawl's state. Default: the file's name.",
      expected: "a name that could be a folder's",
    }),
    extends: o.filledText({
      description: "A crawl file that this one is laid over: tables merge, and lists are replaced.",
    }),
    start: startSchema,
    pages: o.table(pageSchema, {
      minProperties: 1,
      description: "The page types, by name. Start URLs go to the first.",
      expected: "a table of page types",
    }),
    pipeline: o.list(stageEntry, {
      description: "The stages that each item passes, in order.",
      expected: "a list of stages, each starting with -",
    }),
    functions: o.filledText({
      description:
        "A JavaScript module, relative to the crawl file. Expressions can call its named exports, as `$name(…)`.",
    }),
    domains: domainsSchema,
    http: httpSchema,
    login: loginSchema,
    ...localeOptions,
    order: orderSchema,
    limits: limitsSchema,
    expect: expectSchema,
    notify: notifySchema,
    resume: o.duration({
      pattern: "^(0|forever|\\d+(\\.\\d+)? ?(ms|s|m|h|d))$",
      expected: "a duration such as 2d, or forever",
      description:
        "How long a run that was cut off may lie and still be resumed. Default: 12 hours, or ten times what it had run if that is longer.",
    }),
  },
  {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "runcrawl crawl file",
    expected: "a table with start and pages",
    patternProperties: { "^x-": { description: "Free, for YAML anchors." } },
    definitions: { field: fieldSchema, host: hostSchema },
  },
);

/** A crawl file's data. `start` and `pages` may come from the file that it extends. */
export type CrawlFile = o.Static<typeof crawlSchema>;
export type StageEntry = o.Static<typeof stageEntry>;
export type Expectations = o.Static<typeof expectSchema>;
