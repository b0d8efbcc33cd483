// The files that are made from the options in src. `npm run generate` writes them, and a test fails if they are stale.
import { crawlSchema } from "../../src/plan/schema.ts";

const schema = JSON.parse(JSON.stringify(crawlSchema, (key, value) => (key === "placeholder" ? undefined : value)));

function describe(node) {
  const fallback = node.default === undefined ? "" : ` Default: \`${node.default}\`.`;
  const values = node.enum ? ` One of ${node.enum.map((value) => `\`${value}\``).join(", ")}.` : "";
  return `${node.description ?? ""}${values}${fallback}`.trim().replaceAll("|", "\\|");
}

function table(node, only = () => true) {
  const rows = Object.entries(node.properties).filter(([name]) => only(name));
  const lines = rows.map(
    ([name, option]) => `| \`${name}\`${node.required?.includes(name) ? " (required)" : ""} | ${describe(option)} |`,
  );
  return ["| Key | Meaning |", "| --- | --- |", ...lines].join("\n");
}

function section(heading, node, only) {
  return [heading, node.description, node.properties && table(node, only)].filter(Boolean).join("\n\n");
}

function stageSection([name, node]) {
  const example = JSON.stringify(node.examples[0])
    .replaceAll(/"(\w+)":/g, " $1: ")
    .replaceAll(/(?<=[\]"}\d])\}/g, " }")
    .replaceAll(/,(?=["\d])/g, ", ");
  return section(`### ${name}`, { ...node, description: `${node.description}\n\n\`- ${name}: ${example}\`` });
}

function reference() {
  const top = schema.properties;
  const page = top.pages.additionalProperties;
  const entry = top.pipeline.items;
  const isStage = (name) => name !== "when" && name !== "from";
  const sections = [
    "# Reference\n\nEvery key of a crawl file. This page is generated from [the schema](../schemas/crawl.schema.json).\n[The crawl file](crawl-file.md) explains the ideas.",
    section("## Top level", schema),
    section("## start", top.start),
    section("## A page type", page),
    section("### A field", schema.definitions.field),
    section("### follow", page.properties.follow),
    section("### paginate", page.properties.paginate),
    section("### render", page.properties.render),
    section("#### A step", page.properties.render.properties.steps.items),
    section(
      "## pipeline",
      { ...entry, description: "An entry is one stage, with these optional keys beside it." },
      (name) => !isStage(name),
    ),
    ...Object.entries(entry.properties)
      .filter(([name]) => isStage(name))
      .map(stageSection),
    ...["http", "login", "limits", "expect"].map((name) => section(`## ${name}`, top[name])),
  ];
  return `${sections.join("\n\n")}\n`;
}

export const GENERATED = {
  "schemas/crawl.schema.json": `${JSON.stringify({ $schema: schema.$schema, title: schema.title, ...schema }, null, 2)}\n`,
  "docs/reference.md": reference(),
};
