// Valid YAML that does not say what its writer meant.
import { isMap, isScalar, isSeq, type Node } from "yaml";
import type { Path } from "../schema/place.ts";
import type { Diagnostic } from "./diagnostic.ts";
import type { YamlFile } from "./yaml-file.ts";

const SELECTOR_KEYS = new Set(["select", "each", "paginate", "follow", "submit", "check", "waitFor", "click"]);
const TAGS = "a|b|i|p|em|h\\d|li|ul|ol|dl|dd|dt|td|th|tr|div|img|span|form|input|table|tbody|strong|button|time";
const ID_SELECTOR = new RegExp(
  `^[ \\t]*(#[a-zA-Z_][\\w-]*(?:[.:[>+~].*?| +(?:[.#[:>+~*]|(?:${TAGS})\\b(?! +[a-z]{2,} )).*?)?)(?: +# .*| *)$`,
);

function holdsSelector(path: Path): boolean {
  const names = path.filter((step) => typeof step === "string");
  return (
    names[0] !== "pipeline" &&
    names[0] !== "start" &&
    (SELECTOR_KEYS.has(names.at(-1) ?? "") || ["fields", "carry"].includes(names.at(-2) ?? ""))
  );
}

function quoted(text: string): string {
  return text.includes("'")
    ? JSON.stringify(text)
    : text.includes('"') || text.includes("\\")
      ? `'${text}'`
      : `"${text}"`;
}

function pitfallAt(node: Node, path: Path, file: YamlFile): Diagnostic | undefined {
  const [start = 0, end = 0] = node.range ?? [];
  const written = file.text.slice(start, end);
  if (isMap(node) && written.startsWith("{{"))
    return file.diagnose(
      start,
      end,
      "YAML reads a value that starts with {{ as a table.",
      `Put it in quotes: ${quoted(written)}`,
    );
  if (isScalar(node) && node.type === "PLAIN" && /^[“‘„].*[”’“]$/.test(written))
    return file.diagnose(
      start,
      end,
      "These are typographic quotes, which YAML takes as part of the text.",
      `Write ${quoted(written.slice(1, -1))}`,
    );
  // An id or a postcode must be sent as it is written.
  if (isScalar(node) && typeof node.value === "number" && path.includes("for") && String(node.value) !== written)
    return file.diagnose(
      start,
      end,
      `YAML reads ${written} as the number ${node.value}.`,
      typeof path.at(-1) === "number"
        ? `To keep it as it is, write "${written}".`
        : `Write ${node.value}. $pad or $formatNumber can add zeros.`,
    );
  if (!holdsSelector(path)) return undefined;
  if (isSeq(node) && /^\[([\w-]+[~|^$*]?=[^,]*|(data|aria)-[\w-]+|itemprop|itemscope)\]$/.test(written)) {
    return file.diagnose(
      start,
      end,
      "YAML reads a value that starts with [ as a list.",
      `Put it in quotes: ${quoted(written)}`,
    );
  }
  if (!isScalar(node) || node.type !== "PLAIN") return undefined;
  const rest = /^.*/.exec(file.text.slice(end, end + 500))?.[0] ?? "";
  // A comment that is set off by more than one space is meant as one.
  const lost =
    written === "" ? /^ *(#\S.*?) *$/.exec(rest)?.[1] : rest.startsWith(" #") ? ID_SELECTOR.exec(rest)?.[1] : undefined;
  if (lost === undefined) return undefined;
  const hash = end + rest.indexOf("#");
  return file.diagnose(
    hash,
    hash + lost.length,
    `YAML reads ${lost} as a comment.`,
    `Put the selector in quotes: ${quoted(`${written} ${lost}`.trim())}${written ? " (or, if it is a comment, put a space after the #)" : ""}`,
  );
}

export function findPitfalls(file: YamlFile): { path: Path; diagnostic: Diagnostic }[] {
  const search = (node: unknown, path: Path): ReturnType<typeof findPitfalls> => {
    if (!isMap(node) && !isSeq(node) && !isScalar(node)) return [];
    const diagnostic = pitfallAt(node, path, file);
    if (diagnostic) return [{ path, diagnostic }];
    if (isSeq(node)) return node.items.flatMap((member, index) => search(member, [...path, index]));
    return isMap(node)
      ? node.items.flatMap(({ key, value }) => search(value, [...path, isScalar(key) ? String(key.value) : ""]))
      : [];
  };
  return search(file.document.contents, []);
}
