import { stringify } from "yaml";

/** One line of YAML, which may stand in a flow or in a block. What comes from a page must not be read as a variable. */
export function inlineYaml(value: unknown): string {
  const list = stringify([value], {
    collectionStyle: "flow",
    lineWidth: 0,
    blockQuote: false,
    doubleQuotedMinMultiLineLength: Infinity,
  });
  return list.trim().slice(1, -1).trim().replaceAll("${", "$$${");
}
