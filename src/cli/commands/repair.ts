// `repair`: prints what it would change, with the evidence, and with `--write` changes it.
import { realpathSync, statSync, writeFileSync } from "node:fs";
import { replaceFile } from "../../base/files.ts";
import { cannot } from "../../base/problem.ts";
import { loadPlan } from "../../plan/load.ts";
import type { Variables } from "../../plan/variables.ts";
import { type Edit, editedBytes, editedText } from "../../repair/edits.ts";
import { repair } from "../../repair/repair.ts";
import { formatCount } from "../../values/units.ts";
import { stopSignal } from "../signals.ts";
import { oneLine, paint, print } from "../terminal.ts";

export interface RepairFlags {
  write?: boolean;
  state?: string;
  var?: Variables;
}

function diffOf(edits: Edit[]): { place: string; lines: string[] } {
  const [{ file }] = edits as [Edit];
  const [before, after] = [file.text.split("\n"), editedText(file, edits).split("\n")];
  const from = Math.max(
    0,
    before.findIndex((line, index) => line !== after[index]),
  );
  while (before.length > from && after.length > from && before.at(-1) === after.at(-1))
    for (const side of [before, after]) side.pop();
  return {
    place: `${file.path}:${from + 1}`,
    lines: [
      ...before.slice(from).map((line) => paint("red", `-${line}`)),
      ...after.slice(from).map((line) => paint("green", `+${line}`)),
    ],
  };
}

function write(edits: Edit[]): void {
  for (const file of new Set(edits.map((edit) => edit.file))) {
    try {
      const path = realpathSync(file.path);
      writeFileSync(
        `${path}.draft`,
        editedBytes(
          file,
          edits.filter((edit) => edit.file === file),
        ),
        { mode: statSync(path).mode },
      );
      replaceFile(`${path}.draft`, path);
    } catch (error) {
      throw cannot(`write ${file.path}`, error);
    }
  }
}

/** Exits 1 while any selector is left broken or in doubt. */
export async function repairFile(file: string, flags: RepairFlags): Promise<number> {
  const plan = loadPlan(file, { variables: flags.var });
  const { origin, fetched, verdicts } = await repair(plan, file, {
    state: flags.state,
    variables: flags.var,
    signal: stopSignal(),
  });
  const lines = [`Compared ${formatCount(fetched, "page")} with ${origin}.`];
  for (const verdict of verdicts) {
    const subject = paint(
      "bold",
      oneLine(
        verdict.path
          .slice(1)
          .filter((key, index) => index !== 1 || key !== "fields")
          .join("."),
      ),
    );
    if (verdict.kind === "unsure")
      lines.push("", `${subject}: ${paint("yellow", `not sure: ${oneLine(verdict.reason)}.`)}`);
    if (verdict.kind !== "mended" || !verdict.edits?.length) continue;
    const { place, lines: diff } = diffOf(verdict.edits);
    lines.push("", `${subject}: ${oneLine(verdict.evidence)}  ${paint("dim", place)}`, ...diff);
  }
  const [works, mended, doubts] = ["works", "mended", "unsure"].map(
    (wanted) => verdicts.filter(({ kind }) => kind === wanted).length,
  ) as [number, number, number];
  if (flags.write) write(verdicts.flatMap(({ edits }) => edits ?? []));
  const counts = [
    mended && `${mended} ${flags.write ? "mended" : "can be mended"}`,
    doubts && `${doubts} not sure`,
    works && `${works} still ${works === 1 ? "works" : "work"}`,
  ];
  lines.push("", `Selectors: ${counts.filter(Boolean).join(", ") || "none to compare"}.`);
  if (mended > 0)
    lines.push(flags.write ? "Check them with runcrawl try, and run the crawl again." : "To apply this, add --write.");
  print(plan.redact(lines.join("\n")));
  return doubts > 0 || (mended > 0 && !flags.write) ? 1 : 0;
}
