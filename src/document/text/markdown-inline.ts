// The Markdown of one paragraph, heading or cell. Whatever its text says, a parser reads it back as that text.

export interface Style {
  isBold: boolean;
  isItalic: boolean;
  isStruck: boolean;
  isCode: boolean;
  /** One object for each link, so that two links to one address stay two. */
  link: { url: string } | undefined;
}

interface Run {
  kind: "text" | "image" | "break";
  /** For an image, its Markdown. */
  text: string;
  style: Style;
}

export const PLAIN: Style = { isBold: false, isItalic: false, isStruck: false, isCode: false, link: undefined };

/** An underscore inside a word, and `<` or `&` before a space, mean nothing and so stay readable. */
const SPECIAL = /[\\`*[\]~]|<(?! )|&(?=#?\w*(?:;|$))|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu;
const MAY_BE_SPECIAL = /[\\`*[\]~<&_]/;
const LINE_START = /^(?:[#>+=|:-]|\d+(?=[.)](?: |$)))/;
const IS_WORD = /[\p{L}\p{N}]/u;
/** What every version of CommonMark takes for a space or for punctuation. */
const IS_BOUNDARY = /^$|[\s!-/:-@[-`{-~\p{P}]/u;

function escapeText(text: string): string {
  return MAY_BE_SPECIAL.test(text) ? text.replaceAll(SPECIAL, "\\$&") : text;
}

function destinationOf(url: string): string {
  return url
    .replaceAll(/[\s<>]/g, (character) => encodeURIComponent(character))
    .replaceAll(/[\\()]|&(?=#?\w+;)/g, "\\$&");
}

export function fenceFor(code: string, least: number): string {
  let longest = least - 1;
  for (const [ticks] of code.matchAll(/`+/g)) longest = Math.max(longest, ticks.length);
  return "`".repeat(longest + 1);
}

function codeSpan(code: string): string {
  const [fence, pad] = [fenceFor(code, 1), /^`|`$/.test(code) ? " " : ""];
  return fence + pad + code + pad + fence;
}

function delimiterOf({ isBold, isItalic, isStruck }: Style): string {
  return isStruck ? "~~" : (isBold ? "**" : "") + (isItalic ? "*" : "");
}

/** Consecutive runs that are alike by `keyOf`. */
function groupsOf(runs: Run[], keyOf: (run: Run) => unknown): Run[][] {
  const groups: Run[][] = [];
  for (const [index, run] of runs.entries())
    if (index > 0 && keyOf(run) === keyOf(runs[index - 1] as Run)) groups.at(-1)?.push(run);
    else groups.push([run]);
  return groups;
}

/** Spaces and breaks at the ends stay outside of any markup. */
function wrapped(text: string, wrap: (core: string, before: string, after: string) => string): string {
  const core = text.trim();
  if (core === "") return text;
  const [before, after] = [text.slice(0, text.length - text.trimStart().length), text.slice(text.trimEnd().length)];
  return before + wrap(core, before, after) + after;
}

function withCode(runs: Run[]): string {
  return groupsOf(runs, ({ kind, style }) => (kind === "text" ? style.isCode : kind))
    .map((group) => {
      const [{ kind, style }, text] = [group[0] as Run, group.map((run) => run.text).join("")];
      return kind !== "text" ? text : style.isCode ? wrapped(text, codeSpan) : escapeText(text);
    })
    .join("");
}

/** Emphasis that a parser would not see, such as `**a.**b`, is left off. */
function withEmphasis(runs: Run[]): string {
  // Two code spans must not touch, so emphasis within code is dropped too.
  const groups = groupsOf(runs, ({ style }) => (style.isCode ? "" : delimiterOf(style)));
  const texts = groups.map(withCode);
  const parts: string[] = [];
  for (const [index, text] of texts.entries()) {
    const [{ style }] = groups[index] as [Run];
    const delimiter = style.isCode ? "" : delimiterOf(style);
    const emphasised = (core: string, before: string, after: string): string => {
      const [left, right] = [(before || (parts.at(-1) ?? "")).slice(-1), (after || (texts[index + 1] ?? "")).charAt(0)];
      const opens = IS_WORD.test(core.charAt(0)) || IS_BOUNDARY.test(left);
      const closes = IS_WORD.test(core.slice(-1)) || (IS_BOUNDARY.test(right) && right !== "~");
      return opens && closes && !/[*~]/.test(left) ? delimiter + core + delimiter : core;
    };
    parts.push(delimiter === "" ? text : wrapped(text, emphasised));
  }
  return parts.join("");
}

export class Inline {
  private runs: Run[] = [];
  private endsInSpace = true;

  get isEmpty(): boolean {
    return this.runs.length === 0;
  }

  addText(written: string, style: Style): void {
    let text = written.replaceAll(/[\s\p{Cc}]{2,}|[^\S ]|\p{Cc}/gu, " ");
    if (this.endsInSpace && text.startsWith(" ")) text = text.slice(1);
    if (text === "") return;
    this.endsInSpace = text.endsWith(" ");
    this.runs.push({ kind: "text", text, style });
  }

  addImage(url: string, alt: string, { link }: Style): void {
    this.runs.push({ kind: "image", text: `![${escapeText(alt)}](${destinationOf(url)})`, style: { ...PLAIN, link } });
    this.endsInSpace = false;
  }

  addBreak({ link }: Style): void {
    if (!this.isEmpty) this.runs.push({ kind: "break", text: "\n", style: { ...PLAIN, link } });
    this.endsInSpace = true;
  }

  /** Gives what has been added, with a newline for each break, and starts anew. */
  take(): string {
    const parts: string[] = [];
    for (const runs of groupsOf(this.runs, ({ style }) => style.link)) {
      const [{ link }, text] = [(runs[0] as Run).style, withEmphasis(runs)];
      // Before a link, "!" would make it an image.
      if (link && parts.at(-1)?.endsWith("!")) parts.push(`${parts.pop()?.slice(0, -1)}\\!`);
      parts.push(
        link ? wrapped(text, (core) => `[${core.replaceAll(/\s*\n\s*/g, "\n")}](${destinationOf(link.url)})`) : text,
      );
    }
    [this.runs, this.endsInSpace] = [[], true];
    return parts.join("").trim();
  }
}

/** Keeps a line of text from beginning a heading, a list, a quote or a table. */
export function escapeLine(line: string): string {
  return line.trim().replace(LINE_START, (start) => (/\d/.test(start) ? `${start}\\` : `\\${start}`));
}
