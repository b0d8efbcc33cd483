// An item as a Markdown file: its name, and its content.
import { safeName, withHash } from "../../stores/safe-path.ts";
import { type Item, toText, type Value } from "../../values/value.ts";

const MOST_FOLDERS = 20;

function decoded(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

/** `/docs/` is `docs/index.md`, `/docs/a.html` is `docs/a.md`, and `/list?page=2` is `list@page=2.md`. */
export function pathFor(url: URL): string {
  const names = url.pathname.split("/").map(decoded);
  const page = names.pop()?.replace(/\.([sx]?html?|php|aspx?|jsp|md)$/i, "") || "index";
  // A folder must not take a file's name.
  const folders = names.filter(Boolean).map((name) => (/\.md$/i.test(name) ? `${name}_` : name));
  const path = [...folders.slice(0, MOST_FOLDERS), `${page}${decoded(url.search).replace("?", "@")}.md`]
    .map(safeName)
    .join("/");
  return folders.length > MOST_FOLDERS || path.length > 700 ? withHash("deep/page.md", url.href) : path;
}

/** JSON is YAML, and keeps any text on one line. Some characters must be escaped for YAML as well. */
function inYaml(value: Value): string {
  return JSON.stringify(value).replaceAll(
    /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

export function contentOf({ markdown, ...others }: Item): string {
  const lines = Object.entries(others).map(
    ([name, value]) =>
      `${/^(?!(true|false|null|y|n|yes|no|on|off)$)[a-z_]\w*$/i.test(name) ? name : inYaml(name)}: ${inYaml(value)}\n`,
  );
  return `---\n${lines.join("")}---\n${markdown ? `\n${toText(markdown)}\n` : ""}`;
}
