// A crawl file's mistakes, for people and for CI.
import { sep } from "node:path";
import { version } from "../../package.json";
import { type Diagnostic, locationOf } from "../plan/diagnostic.ts";
import { paint, widthOf } from "./terminal.ts";

const WIDEST_LINE = 160;

function asText(one: Diagnostic): string {
  const lines = [`${paint("bold", locationOf(one))}: ${one.isWarning ? "warning: " : ""}${one.message}`];
  if (one.line > 0 && one.text !== "") {
    const from = one.column > WIDEST_LINE ? one.column - 40 : 0;
    const text = one.text.replaceAll("\t", " ").slice(from, from + WIDEST_LINE + 40);
    const [before, marked] = [
      text.slice(0, one.column - 1 - from),
      text.slice(one.column - 1 - from, one.column - 1 - from + one.length),
    ];
    const gutter = " ".repeat(String(one.line).length);
    lines.push(
      `  ${paint("dim", `${one.line} |`)} ${text.trimEnd()}`,
      `  ${paint("dim", `${gutter} |`)} ${" ".repeat(widthOf(before))}${paint("red", "^".repeat(Math.max(1, widthOf(marked))))}`,
    );
  }
  if (one.fix) lines.push(`  ${paint("green", one.fix)}`);
  return `${lines.join("\n")}\n`;
}

function messageWithFix({ message, fix }: Diagnostic): string {
  return fix ? `${message} ${fix}` : message;
}

function asGithub(one: Diagnostic): string {
  const escape = (text: string, special: RegExp): string => text.replaceAll(special, encodeURIComponent);
  const place = one.line > 0 ? `,line=${one.line},col=${one.column},endColumn=${one.column + one.length}` : "";
  return `::${one.isWarning ? "warning" : "error"} file=${escape(one.file, /[%\r\n:,]/g)}${place}::${escape(messageWithFix(one), /[%\r\n]/g)}`;
}

function asSarif(all: Diagnostic[]): object {
  const results = all.map((one) => ({
    ruleId: "crawl-file",
    level: one.isWarning ? "warning" : "error",
    message: { text: messageWithFix(one) },
    locations: [
      {
        physicalLocation: {
          artifactLocation: { uri: one.file.split(sep).map(encodeURIComponent).join("/") },
          region: { startLine: one.line || 1, startColumn: one.column || 1, endColumn: (one.column || 1) + one.length },
        },
      },
    ],
  }));
  const driver = {
    name: "runcrawl",
    version,
    rules: [{ id: "crawl-file", shortDescription: { text: "A mistake in a crawl file" } }],
  };
  return {
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    runs: [{ tool: { driver }, results }],
  };
}

export const DIAGNOSTIC_FORMATS = {
  text: (all) => all.map(asText).join("\n"),
  json: (all) => JSON.stringify(all, null, 2),
  github: (all) => all.map(asGithub).join("\n"),
  sarif: (all) => JSON.stringify(asSarif(all), null, 2),
} satisfies Record<string, (all: Diagnostic[]) => string>;
