// `init`: fetches pages and prints a crawl file for them.
import { Problem, UsageProblem } from "../../base/problem.ts";
import type { Document } from "../../document/document.ts";
import { textOf } from "../../document/selectors/match.ts";
import { CAPTCHA, outlineOf, PASSWORD } from "../../extract/outline.ts";
import { writeCrawlFile } from "../../infer/crawl-file.ts";
import type { Draft } from "../../infer/draft.ts";
import { guess } from "../../infer/guess.ts";
import { renderForRows } from "../../infer/more-rows.ts";
import { draftOfExamples } from "../../infer/taught.ts";
import { adviseOnDraft } from "../../infer/without-browser.ts";
import { fetchDocuments } from "../../run/fetch-document.ts";
import { warmThread } from "../../transports/spare-thread.ts";
import { parseAddress } from "../address.ts";
import { exampleOfFlags, readExamples } from "../examples.ts";
import { oneLine, paint, print, say } from "../terminal.ts";

export interface InitFlags {
  example?: string[];
  examples?: string;
  render?: boolean;
}

/** A page with little on it but a login or a captcha. */
function wallOn(page: Document): string | undefined {
  const outline = outlineOf(page, []);
  const isShort = outline.kind === "markup" && textOf(page.root).length < 1500;
  return isShort ? outline.challenges.find((one) => one === PASSWORD || one === CAPTCHA) : undefined;
}

function guessed(page: Document, { render }: InitFlags): Draft {
  const found = guess(page);
  const wall = found?.each ? undefined : wallOn(page);
  if (wall)
    throw new Problem(
      `Cannot read ${page.facts.url}: it has little but ${wall}.`,
      wall === PASSWORD ? "A login section in the crawl file can fill in its form." : "Try again later.",
    );
  if (found) return found;
  throw new Problem(
    `Found nothing to read at ${page.facts.url}.`,
    render ? "Name a value that it shows: --example NAME=VALUE" : "If scripts build the page, add --render.",
  );
}

async function renderFor({ each, paginate }: Draft, page: Document): Promise<Draft["render"]> {
  if (typeof each !== "string" || paginate !== undefined) return true;
  const [scrolled] = await fetchDocuments([page.facts.url], { scroll: 1 }).catch((error: unknown) =>
    error instanceof Problem ? [] : Promise.reject(error as Error),
  );
  return renderForRows(each, page, scrolled?.page);
}

export async function init(address: string | undefined, flags: InitFlags): Promise<number> {
  if ((address === undefined) === (flags.examples === undefined))
    throw new UsageProblem("init takes either a URL or --examples FILE.");
  const examples =
    flags.examples === undefined
      ? [exampleOfFlags(parseAddress(address ?? "").href, flags.example ?? [])]
      : readExamples(flags.examples);
  const isTaught = examples.some(({ fields }) => Object.keys(fields).length > 0);
  if (flags.examples !== undefined && !isTaught) throw new UsageProblem(`No example in ${flags.examples} has a field.`);
  warmThread();
  const urls = [...new Set(examples.map(({ url }) => url))];
  const fetched = await fetchDocuments(urls, flags.render);
  const pages = fetched.map(({ page }) => page);
  const [first] = pages as [Document];
  const lessons = examples.map(({ url, fields }) => ({ page: pages[urls.indexOf(url)] ?? first, fields }));
  const draft = isTaught ? draftOfExamples(lessons) : guessed(first, flags);
  print(writeCrawlFile(urls, first, { ...draft, render: flags.render && (await renderFor(draft, first)) }));
  for (const doubt of draft.doubts ?? []) say(paint("yellow", oneLine(doubt)));
  const advice = fetched[0]?.inspection && adviseOnDraft(draft, first, fetched[0].inspection);
  if (advice) say(advice);
  say(`Found ${draft.summary}. Save it, then check it with: runcrawl try FILE`);
  return 0;
}
