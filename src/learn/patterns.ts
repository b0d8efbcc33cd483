// Patterns that cut a value out of a longer text. They hold the words around it, and never the value.
import type { Choice } from "./steps.ts";

const NUMBER = String.raw`\d+(?:[.,]\d+)*`;

const escaped = (text: string): string => text.replaceAll(/[\\^$.*+?()[\]{}|]/g, "\\$&");
/** Other pages have other numbers there. */
const shapeOf = (text: string): string =>
  escaped(text)
    .replaceAll(/\d+(?:(?:\\\.|,)\d+)*/g, () => NUMBER)
    .replaceAll(/\s+/g, String.raw`\s*`);

/** `select` is the pattern here. */
export function patternsFor(text: string, value: string): Choice[] {
  const words = value
    .trim()
    .split(/\s+/)
    .map(escaped)
    .join(String.raw`\s*`);
  const [open, close] = [
    /^[\p{L}\p{N}]/u.test(value) ? "(?<![A-Za-z\\d])" : "",
    /[\p{L}\p{N}]$/u.test(value) ? "(?![A-Za-z\\d])" : "",
  ];
  const found = new RegExp(open + words + close, "i").exec(text);
  if (!found) return [];
  const [before, after] = [text.slice(0, found.index), text.slice(found.index + found[0].length)];
  const isNumber = new RegExp(`^${NUMBER}$`).test(value);
  const leads: Choice[] = before.trim() === "" ? [{ select: "^", cost: 0 }] : [];
  for (const pattern of [/\p{L}[\p{L}\d .#'/-]{0,24}[:：]\s*$/u, /\S+\s*$/, /\S+\s+\S+\s*$/, /[^\p{L}\p{N}\s]\s*$/u]) {
    const [lead] = pattern.exec(before.slice(-60)) ?? [];
    if (lead)
      leads.push({
        select: shapeOf(lead),
        cost: /[:：]\s*$/.test(lead) && /\p{L}/u.test(lead) ? 0 : before.trim() === lead.trim() ? 0.5 : 1.5,
      });
  }
  const trails: Choice[] = after.trim() === "" ? [{ select: "$", cost: 0 }] : [];
  for (const [at, pattern] of [/^\s*[^\p{L}\p{N}\s]\s?/u, /^\s*[\p{L}\p{N}]+/u, /^\s*\S+\s+[\p{L}\p{N}]+/u].entries()) {
    const [trail] = pattern.exec(after) ?? [];
    if (trail)
      trails.push({
        select: shapeOf(trail.trim()).replace(/^/, /^\s/.test(trail) ? String.raw`\s+` : ""),
        cost: 0.4 + at / 2,
      });
  }
  const patterns = leads.flatMap((lead) =>
    trails.map((trail) => ({
      select: `${lead.select}${trail.select === "$" ? "(.+)" : `(.+?)${trail.select}`}`,
      cost: lead.cost + trail.cost,
    })),
  );
  const body = isNumber ? NUMBER : /\d/.test(value) && !/\p{L}{5}/u.test(value) ? shapeOf(value) : undefined;
  if (body !== undefined) patterns.push({ select: body, cost: isNumber ? 1.2 : 0.6 });
  for (const lead of /\s/.test(value) && body === undefined ? [] : leads)
    patterns.push({ select: `${lead.select}(${body ?? String.raw`\S+`})`, cost: lead.cost + 0.2 });
  for (const trail of body === undefined ? [] : trails)
    patterns.push({ select: `(${body})${trail.select}`, cost: trail.cost + 0.2 });
  if (leads[0]?.select !== "^" && trails[0]?.select === "$")
    patterns.push(
      ...leads.filter(({ cost }) => cost > 1).map(({ select }) => ({ select: `.*${select}(.+)`, cost: 2 })),
    );
  return patterns
    .filter(({ select }) => !/\{\{|\$\\?\{/.test(select))
    .toSorted((a, b) => a.cost - b.cost)
    .slice(0, 8);
}
