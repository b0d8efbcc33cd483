import type { CrawlSpec } from "../engine/crawler.ts";
import type { Destination, OpenStage, Traits } from "../stages/stage.ts";
import type { Evaluate } from "../values/expression.ts";
import type { Functions } from "../values/functions.ts";
import type { Webhook } from "./plan-notify.ts";
import type { Expectations } from "./schema.ts";
import type { Use } from "./variables.ts";

export interface PlannedStage {
  name: string;
  open: OpenStage;
  traits: Traits;
  /** For an export. */
  destination?: Destination | undefined;
  /** The user did not ask for it: it prints the items of a crawl that has no export. */
  isImplied?: boolean;
  when: Evaluate | undefined;
  from: Set<string> | undefined;
}

/** A checked and compiled crawl file. */
export interface Plan extends CrawlSpec {
  /** It has a `changes` stage. */
  comparesRuns: boolean;
  name: string;
  /** Absent if the crawl was given as an object. */
  file: string | undefined;
  /** What tells its state from that of another file with the same name. */
  identity: { hasName: boolean; start: string };
  pipeline: PlannedStage[];
  /** Some export goes to standard output. */
  prints: boolean;
  hasImages: boolean;
  expect: Expectations & { items: number; failed: string; ofLastRun: string };
  /** It may give nothing, but only because earlier runs gave all that it found. */
  mustFindItems: boolean;
  /** A chain ends by `$new`, so a run finds far less than there is. */
  stopsAtKnownRows: boolean;
  resume: string | 0 | undefined;
  /** A digest of what is crawled: `start`, and the variables that are no secret. */
  subject: string;
  /** Changes with `start` and `pages`: a run cannot simply be resumed across that. */
  fingerprint: string;
  functions: Functions | undefined;
  /** The words of its expressions and modules, by which a recording tells the headers that are read. */
  words: Set<string>;
  webhooks: Webhook[];
  secrets: string[];
  variables: Use[];
}
