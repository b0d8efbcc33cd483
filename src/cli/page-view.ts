// One page's items and links, for `try`.
import type { Fetched } from "../engine/fetcher.ts";
import type { Link } from "../extract/links.ts";
import type { Plan } from "../plan/plan.ts";
import { formatCount, formatSize } from "../values/units.ts";
import { excerpt, isEmpty, type Item, type Value } from "../values/value.ts";
import type { PageResult } from "../tasks/task.ts";
import { oneLine, padEnd, paint, widthOf } from "./terminal.ts";

const [ITEMS_SHOWN, LINKS_SHOWN] = [3, 5];

export interface Tried extends Fetched {
  type: string;
  /** `paginate.until` holds. */
  isLast?: boolean;
}

function andMore(count: number): string[] {
  return count > 0 ? [paint("dim", `  and ${formatCount(count)} more`)] : [];
}

function shown(value: Value | undefined): string {
  if (!Array.isArray(value) || value.length < 2) return excerpt(JSON.stringify(value ?? null), 140);
  return `[${excerpt(JSON.stringify(value[0]), 100)}, ${paint("dim", `and ${value.length - 1} more`)}]`;
}

function itemLines(type: string, result: PageResult, plan: Plan, hintFor: (subject: string) => string[]): string[] {
  const items = JSON.parse(result.items) as Item[];
  const names = Object.keys(
    Object.assign(
      {},
      plan.site.pages[type]?.fields && items.length === 0 ? plan.site.pages[type].fields : {},
      ...items.slice(0, ITEMS_SHOWN),
    ) as Item,
  );
  if (names.length === 0) return [];
  const width = Math.max(...names.map(widthOf));
  const lines = (items.length > 0 ? items.slice(0, ITEMS_SHOWN) : [{}]).flatMap((item: Item, index) => [
    ...(index > 0 ? [""] : []),
    ...names.flatMap((name) => [
      `  ${padEnd(name, width)}  ${isEmpty(item[name]) ? paint("red", "empty") : shown(item[name])}${result.origins?.[name] ? paint("dim", `  from ${oneLine(result.origins[name])}`) : ""}`,
      ...(index === 0 ? hintFor(`${type}.${name}`) : []),
    ]),
  ]);
  const noRows = hintFor(`${type} each`);
  return [
    "",
    paint("bold", formatCount(items.length, "item")),
    ...(noRows.length > 0 ? noRows : lines),
    ...andMore(items.length - ITEMS_SHOWN),
  ];
}

function linkLine({ method, url, body, carry }: Link): string {
  return `  ${method && method !== "GET" ? `${method} ` : ""}${url}${body ? ` ${excerpt(body, 80)}` : ""}${carry ? paint("dim", `  ${excerpt(JSON.stringify(carry), 100)}`) : ""}`;
}

function linkLines(
  type: string,
  { links, next }: PageResult,
  plan: Plan,
  hintFor: (subject: string) => string[],
): string[] {
  const { follow, paginate } = plan.site.pages[type] ?? {};
  const groups = [...new Set(links.map(({ to }) => to))].flatMap((to) => {
    const group = links.filter((link) => link.to === to);
    return [
      "",
      paint("bold", `${formatCount(group.length, "link")} to ${to}`),
      ...group.slice(0, LINKS_SHOWN).map(linkLine),
      ...andMore(group.length - LINKS_SHOWN),
    ];
  });
  return [
    ...(follow && links.length === 0 ? ["", paint("bold", "No links"), ...hintFor(`${type} follow`)] : groups),
    ...(paginate
      ? [
          "",
          paint("bold", next ? "Next page" : "No next page"),
          ...(next ? [linkLine(next)] : hintFor(`${type} paginate`)),
        ]
      : []),
  ];
}

export function describePage({ type, outcome, request, isLast }: Tried, plan: Plan): string {
  const head = `${paint("bold", type)}  ${request.url}`;
  if (outcome.kind === "failure")
    return `${head}\n${paint("red", `It failed: ${oneLine(outcome.cause)}`)}${outcome.fix ? `\n  ${paint("green", oneLine(outcome.fix))}` : ""}`;
  if (outcome.kind !== "page")
    return `${head}\n${paint("red", `It was skipped: ${outcome.kind === "skipped" ? outcome.reason : outcome.kind}`)}`;
  const hintFor = (subject: string): string[] =>
    outcome.notes
      .filter((note) => note.kind === "hint" && note.subject === subject)
      .map(({ example }) => `    ${paint("yellow", oneLine(example))}`);
  const words = { unreadable: "Unreadable ", link: "Link not followed: ", page: "", item: "Item failed: " };
  const notes = new Map(
    outcome.notes.flatMap(({ kind, subject, example, fix }) =>
      kind === "hint" ? [] : [[words[kind] + subject, fix ? `${example}  ${fix}` : example] as const],
    ),
  );
  return [
    `${head}  ${paint("dim", `${outcome.status}, ${formatSize(outcome.size ?? 0)}`)}`,
    ...itemLines(type, outcome, plan, hintFor),
    ...linkLines(type, outcome, plan, hintFor),
    ...(isLast ? [paint("yellow", "  until holds, so the list ends at this page.")] : []),
    ...(notes.size > 0
      ? [
          "",
          ...Array.from(
            notes,
            ([subject, example]) => `${paint("yellow", oneLine(subject))}  ${paint("dim", oneLine(example))}`,
          ),
        ]
      : []),
  ].join("\n");
}
