import { UsageProblem } from "../base/problem.ts";

/** One mistake in a crawl file. Lines and columns count from 1; line 0 means that it has no place in a file. */
export interface Diagnostic {
  file: string;
  line: number;
  column: number;
  /** How many characters to underline. */
  length: number;
  message: string;
  fix?: string | undefined;
  /** It may be meant, so it stops no run. */
  isWarning?: true;
  /** The line as written. */
  text: string;
}

export function locationOf({ file, line, column }: Pick<Diagnostic, "file" | "line" | "column">): string {
  return line > 0 ? `${file}:${line}:${column}` : file;
}

export function unplaced(file: string, message: string, fix?: string): Diagnostic {
  return { file, line: 0, column: 0, length: 0, text: "", message, fix };
}

export class CrawlFileError extends UsageProblem {
  override name = "CrawlFileError";
  readonly diagnostics: Diagnostic[];

  constructor(diagnostics: Diagnostic[]) {
    super(diagnostics.map((one) => `${locationOf(one)}: ${one.message}${one.fix ? ` ${one.fix}` : ""}`).join("\n"));
    this.diagnostics = diagnostics;
  }
}
