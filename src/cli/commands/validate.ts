import { resolve } from "node:path";
import { locationOf } from "../../plan/diagnostic.ts";
import { check } from "../../plan/load.ts";
import type { Variables } from "../../plan/variables.ts";
import { formatCount } from "../../values/units.ts";
import { findCrawlFiles } from "../crawl-files.ts";
import { DIAGNOSTIC_FORMATS } from "../diagnostics.ts";
import { paint, print, say } from "../terminal.ts";

export interface ValidateFlags {
  format: keyof typeof DIAGNOSTIC_FORMATS;
  var?: Variables;
}

export function validate(paths: string[], flags: ValidateFlags): number {
  const checked = findCrawlFiles(paths).map((file) => ({
    file,
    ...check(file, { variables: flags.var, lenient: true }),
  }));
  // A file that others extend need not be whole by itself, and has been checked as a part of them.
  const bases = new Set(checked.flatMap((one) => one.bases).map((base) => resolve(base)));
  const all = checked
    .filter(({ file }) => !bases.has(resolve(file)))
    .flatMap(({ diagnostics, warnings = [] }) => [...diagnostics, ...warnings]);
  const diagnostics = [...new Map(all.map((one) => [`${locationOf(one)} ${one.message}`, one])).values()];
  const output = DIAGNOSTIC_FORMATS[flags.format](diagnostics);
  if (flags.format === "text" && output) say(output);
  else if (output) print(output);
  const mistakes = diagnostics.filter(({ isWarning }) => !isWarning);
  const broken = new Set(mistakes.map(({ file }) => file)).size;
  say(
    broken > 0
      ? paint("red", `${formatCount(mistakes.length, "mistake")} in ${formatCount(broken, "file")}.`)
      : paint("green", `${formatCount(checked.length, "file")} checked, no mistakes.`),
  );
  return broken > 0 ? 2 : 0;
}
