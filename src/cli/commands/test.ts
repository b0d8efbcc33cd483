// `test` and `test --record`.
import type { Variables } from "../../plan/variables.ts";
import { type ItemsByPage, readRecording, recordingFolderOf, saveRecording } from "../../recording/recording.ts";
import { record, replay } from "../../recording/recording-run.ts";
import type { Report } from "../../run/report.ts";
import { Problem, UsageProblem } from "../../base/problem.ts";
import { formatCount } from "../../values/units.ts";
import { excerpt, type Item, type Value } from "../../values/value.ts";
import { check } from "../../plan/load.ts";
import { findCrawlFiles } from "../crawl-files.ts";
import { stopSignal } from "../signals.ts";
import { oneLine, paint, say } from "../terminal.ts";

const DIFFERENCES_SHOWN = 40;

/** Long values are cut around the first place where they differ. */
function pair(expected: Value | undefined, actual: Value | undefined): string {
  const [was = "no such field", is = "no such field"] = [JSON.stringify(expected), JSON.stringify(actual)] as (
    | string
    | undefined
  )[];
  const from = Math.max(0, was.split("").findIndex((char, index) => char !== is[index]) - 60);
  const cut = (text: string): string => (from > 0 ? "…" : "") + excerpt(text.slice(from), 120);
  return `${paint("green", cut(was))} is now ${paint("red", cut(is))}`;
}

function itemDifferences(expected: Item[], actual: Item[]): string[] {
  // Items that are on both sides are set aside, so that one lost row does not shift all the others.
  const only = (these: Item[], those: Item[]): Item[] => {
    const unmatched = those.map((item) => JSON.stringify(item));
    return these.filter(
      (item) =>
        !unmatched.includes(JSON.stringify(item)) ||
        unmatched.splice(unmatched.indexOf(JSON.stringify(item)), 1).length === 0,
    );
  };
  const [gone, fresh] = [only(expected, actual), only(actual, expected)];
  return Array.from({ length: Math.max(gone.length, fresh.length) }, (_, index) => {
    const [was, is] = [gone[index], fresh[index]];
    if (!was || !is)
      return [
        `${was ? "missing" : "new"} item: ${paint(was ? "green" : "red", excerpt(JSON.stringify(was ?? is), 160))}`,
      ];
    const changed = Object.keys({ ...was, ...is }).filter(
      (name) => JSON.stringify(was[name]) !== JSON.stringify(is[name]),
    );
    const label = expected.length > 1 ? `item ${expected.indexOf(was) + 1}, ` : "";
    return changed.length > 0
      ? changed.map((name) => `${label}${name}: ${pair(was[name], is[name])}`)
      : [`${label}the order of the fields: ${pair(Object.keys(was), Object.keys(is))}`];
  }).flat();
}

function differences(expected: ItemsByPage, actual: ItemsByPage, report: Report | undefined): string[] {
  const lines = Object.keys({ ...expected, ...actual }).flatMap((url) => {
    const found = itemDifferences(expected[url] ?? [], actual[url] ?? []);
    return found.length > 0 ? [`  ${oneLine(url)}`, ...found.map((line) => `    ${line}`)] : [];
  });
  if (lines.length === 0) return [];
  const hints = [
    ...(report?.fields ?? []).map(({ page, field, hint }) => ({ subject: `${page}.${field}`, hint })),
    ...(report?.hints ?? []),
  ];
  const rest = lines.length - DIFFERENCES_SHOWN;
  return [
    ...lines.slice(0, DIFFERENCES_SHOWN),
    ...(rest > 0 ? [`  and ${formatCount(rest)} more lines`] : []),
    ...hints.flatMap(({ subject, hint }) => (hint ? `  ${subject}: ${paint("yellow", oneLine(hint))}` : [])),
  ];
}

const countOf = (items: ItemsByPage): string => formatCount(Object.values(items).flat().length, "item");

async function recordOne(file: string, variables: Variables | undefined, signal: AbortSignal): Promise<boolean> {
  const { recording, report } = await record(file, variables, signal);
  // The expected items come from a replay, so they are just what the recording gives.
  const { items } = await replay(file, recording, signal);
  if (Object.keys(items).length === 0)
    throw new Problem(
      `${file} gave no item, so nothing was recorded. ${report?.reasons[0]?.message ?? ""}`,
      `runcrawl try ${file} shows what its selectors see.`,
    );
  saveRecording(recordingFolderOf(file), recording, items);
  say(
    `${paint("green", "recorded")} ${file}: ${formatCount(recording.replies.length, "response")} and ${countOf(items)}, in ${recordingFolderOf(file)}`,
  );
  return true;
}

async function testOne(file: string, signal: AbortSignal): Promise<boolean | undefined> {
  const recording = readRecording(recordingFolderOf(file));
  if (!recording) return void say(`${paint("yellow", "skipped")} ${file}: it has no recording`);
  const { items, report } = await replay(file, recording, signal);
  const lines = differences(recording.items, items, report);
  say(
    lines.length === 0
      ? `${paint("green", "passed")} ${file}: ${countOf(items)}`
      : [`${paint("red", "failed")} ${file}`, ...lines].join("\n"),
  );
  return lines.length === 0;
}

export async function test(paths: string[], flags: { record?: boolean; var?: Variables }): Promise<number> {
  const signal = stopSignal();
  const results: (boolean | undefined)[] = [];
  // A part for other files to extend has nothing to run.
  for (const file of findCrawlFiles(paths).filter((path) => check(path, { lenient: true }).plan?.starts.length !== 0)) {
    results.push(await (flags.record ? recordOne(file, flags.var, signal) : testOne(file, signal)));
  }
  const [passed, failed, skipped] = [true, false, undefined].map(
    (wanted) => results.filter((result) => result === wanted).length,
  );
  if (skipped === results.length)
    throw new UsageProblem("There is no recording to test.", "Make one with runcrawl test --record FILE.");
  if (!flags.record) say(`${passed} passed, ${failed} failed${skipped ? `, ${skipped} skipped` : ""}`);
  if (failed) say("If the change is meant, record again with --record.");
  return failed ? 1 : 0;
}
