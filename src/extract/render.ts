// A page type's `render`, compiled to what the browser needs.
import { compileSelector, languageOf } from "../document/selectors/compile.ts";
import type { Place } from "../schema/place.ts";
import type { PageFacts } from "../values/expression.ts";
import { compilePattern, matches } from "../values/pattern.ts";
import { compileTemplate } from "../values/template.ts";
import { type Item, toList, toText } from "../values/value.ts";
import { fieldOptionsOf } from "./fields.ts";
import type { PageType } from "./follow.ts";
import { followsOf } from "./page-graph.ts";
import type { RenderOptions } from "./render-options.ts";

const ACTIONS = ["fill", "choose", "click", "press", "waitFor"] as const;

export interface Target {
  /** As our script in the page takes it. */
  selector: string;
  /** For messages. */
  written: string;
}

export interface Step extends Target {
  action: (typeof ACTIONS)[number];
  /** What to type, choose or press. */
  text: string;
}

export interface Render {
  waitFor: Target | undefined;
  stepsFor: (carry: Item, facts: PageFacts) => Promise<Step[]>;
  click: Target[];
  maxClicks: number | undefined;
  scroll: boolean | number | undefined;
  captures: ((url: string) => boolean) | undefined;
  denies: (url: string) => boolean;
  /** Select the elements of which the page may have many. */
  rows: string[];
  /** Those of `each` alone. */
  each: string[];
  /** Select all that the page is read for. */
  wanted: string[];
}

function forBrowser(selector: string): string {
  return languageOf(selector) === "xpath"
    ? `xpath=${selector.trim().replace(/^xpath=/, "")}`
    : selector.replaceAll(/\s*::(text|attr\([^)]*\))/g, "");
}

function targetOf(written: string, place: Place): Target {
  if (languageOf(written) === "jsonpath") place.report("The browser takes CSS and XPath, and this is JSONPath.");
  else compileSelector(written.replaceAll(":has-text(", ":contains("), place);
  return { selector: forBrowser(written), written };
}

function matcherOf(patterns: string | string[] | undefined, place: Place): (url: string) => boolean {
  const compiled = place.members(patterns).map(([pattern, at]) => at.attempt(() => compilePattern(pattern), /$/));
  return (url) => compiled.some((pattern) => matches(pattern, url));
}

function compileSteps({ steps = [] }: RenderOptions, { shape }: PageType, place: Place): Render["stepsFor"] {
  const compiled = steps.map((step, index) => {
    const at = place.at(index);
    const action = ACTIONS.find((name) => step[name] !== undefined) ?? "waitFor";
    const given = step[action] ?? "";
    const takesText = action === "fill" || action === "choose";
    if (takesText && step.with === undefined)
      at.at(action).reportKey(`${action} needs "with", which says what to ${action === "fill" ? "type" : "choose"}.`);
    if (!takesText && step.with !== undefined) at.at("with").reportKey("with has no meaning without fill or choose.");
    const target = action === "press" ? { selector: "*", written: given } : targetOf(given, at.at(action));
    const fill = compileTemplate(takesText ? String(step.with) : action === "press" ? given : "", at.at("with"), {
      fields: shape.isOpen ? undefined : shape.carried,
    });
    return async (carry: Item, facts: PageFacts): Promise<Step> => {
      const text = toText(await fill(carry, facts));
      return { ...target, action, text, written: action === "choose" ? `${given} with such an option` : given };
    };
  });
  return (carry, facts) => Promise.all(compiled.map((step) => step(carry, facts)));
}

export function compileRender(type: PageType): Render | undefined {
  const { render, each, fields = {} } = type.options;
  if (!render) return undefined;
  const options = render === true ? {} : render;
  const place = type.place.at("render");
  const { auto, as = "json" } = type.options;
  if (options.capture !== undefined && (auto !== undefined || as !== "json"))
    place
      .at("capture")
      .reportKey(`capture gives JSON, which ${auto === undefined ? `as: ${as}` : "auto"} cannot read.`);
  if (options.maxClicks !== undefined && options.click === undefined)
    place.at("maxClicks").reportKey("maxClicks has no meaning without click.");
  const sources = [
    ...(each === undefined ? Object.values(fields).map(fieldOptionsOf) : [{ ...fieldOptionsOf(each), all: true }]),
    ...followsOf(type.options).map((entry) => ({ ...fieldOptionsOf(entry.each ?? entry.select ?? []), all: true })),
  ];
  const selectorsOf = (some: typeof sources): string[] => [
    ...new Set(
      some.flatMap(({ select }) => toList(select).filter((one) => languageOf(one) !== "jsonpath")).map(forBrowser),
    ),
  ];
  return {
    waitFor: options.waitFor === undefined ? undefined : targetOf(options.waitFor, place.at("waitFor")),
    stepsFor: compileSteps(options, type, place.at("steps")),
    click: place
      .at("click")
      .members(options.click)
      .map(([selector, at]) => targetOf(selector, at)),
    maxClicks: options.maxClicks,
    scroll: options.scroll,
    captures: options.capture === undefined ? undefined : matcherOf(options.capture, place.at("capture")),
    denies: matcherOf(options.deny, place.at("deny")),
    each: each === undefined ? [] : selectorsOf(sources.slice(0, 1)),
    rows: selectorsOf(sources.filter(({ all }) => all)),
    wanted: options.capture === undefined ? selectorsOf(sources) : ["*"],
  };
}
