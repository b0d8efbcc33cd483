// Runs the command line, and turns whatever comes of it into an exit code.
import { CommanderError } from "commander";
import { CrawlFileError } from "../plan/diagnostic.ts";
import { messageOf, Problem, UsageProblem } from "../base/problem.ts";
import { DIAGNOSTIC_FORMATS } from "./diagnostics.ts";
import { buildProgram } from "./program.ts";
import { Interrupted } from "./signals.ts";
import { paint, say } from "./terminal.ts";
import type { SaveCode } from "../base/code-cache.ts";

function explain(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  if (error instanceof CrawlFileError) say(DIAGNOSTIC_FORMATS.text(error.diagnostics));
  else if (error instanceof Problem)
    say(`${paint("red", error.message)}${error.fix ? `\n  ${paint("green", error.fix)}` : ""}`);
  else if (process.env.RUNCRAWL_DEBUG && error instanceof Error) say(error.stack ?? "");
  else
    say(
      `${paint("red", `runcrawl met an error that it did not expect: ${messageOf(error)}`)}\n  Nothing is lost. To report it, run again with RUNCRAWL_DEBUG=1.`,
    );
  return error instanceof Interrupted ? error.exitCode : error instanceof UsageProblem ? 2 : 1;
}

async function exit(code: number): Promise<never> {
  for (const stream of [process.stdout, process.stderr]) await new Promise((resolve) => stream.write("", resolve));
  process.exit(code);
}

export function main(saveCode: SaveCode): void {
  // A closed pipe is noticed by whoever writes to it.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => undefined);
  // What libraries say of their own experimental parts is nothing that a user can act on.
  if (!process.env.RUNCRAWL_DEBUG) process.removeAllListeners("warning");
  process.on("uncaughtException", (error) => void exit(explain(error)));
  // Should the process run out of work while the command still waits, it has not ended well.
  process.exitCode = 1;
  let exitCode = 0;
  void buildProgram((code) => (exitCode = code), saveCode)
    .parseAsync(process.argv.length > 2 ? process.argv : [...process.argv, "--help"])
    .catch((error: unknown) => (exitCode = explain(error)))
    .then(() => exit(exitCode));
}
