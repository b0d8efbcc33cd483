import type { RoughDates } from "./dates/rough.ts";
import type jsonataType from "jsonata";
import { lazy, once } from "../base/lazy.ts";
import { BUILT_INS, checkReads, findReads, isReserved, type Names } from "./names.ts";
import { applyNullRules, NULL_HELPERS, type SyntaxNode } from "./null-rules.ts";
import { guarded, RUNAWAY_MS, unicodeFlagFor } from "./pattern.ts";
import type { Place } from "../schema/place.ts";
import { messageOf, Problem } from "../base/problem.ts";
import { compileShortcut } from "./shortcuts.ts";
import type { Item, Value } from "./value.ts";

const jsonata = lazy<typeof jsonataType>("jsonata");

/** What an expression knows of the page, as `$url` and so on. */
export interface PageFacts {
  url: string;
  page: string;
  pageNumber: number;
  depth: number;
  status: number;
  fetchedAt: string;
  crawl: string;
  /** While a row's fields are read: which of its page's rows it is. */
  rowNumber?: number | undefined;
  /** These two are there only in a crawl that reads them. */
  headers?: Item | undefined;
  cookies?: Item | undefined;
  /** The key of the page's request. Expressions do not see it. */
  source?: string | undefined;
  /** Of the page, and of what was carried to it. Expressions do not see them. */
  roughDates?: RoughDates | undefined;
}

export type Variables = Partial<PageFacts> & { file?: Item; time?: string; batch?: number; new?: number };
export type Evaluate<T = Value> = (item: Item, variables: Variables) => T | Promise<T>;

/** Stands for the login's token until a request is sent, since by then it may have been renewed. */
export const TOKEN_MARK = "{{ $token }}";

class GuardedRegExp extends RegExp {
  constructor({ source, flags }: RegExp) {
    super(source, flags.includes("u") ? flags : flags + unicodeFlagFor(source));
  }

  override exec(text: string): RegExpExecArray | null {
    return guarded(this, text, () => super.exec(text));
  }
}

function variableOf(variables: Variables, name: string): Value | undefined {
  if (name === "query") return Object.fromEntries(URL.parse(variables.url ?? "")?.searchParams ?? []);
  if (name === "token") return TOKEN_MARK;
  return variables[name as Exclude<keyof Variables, "roughDates">];
}

function syntaxFix(source: string): string | undefined {
  const code = source.replaceAll(/"[^"]*"|'[^']*'/g, '""');
  if (code.includes("=="))
    return `Compare with a single =, as in: ${source.trim().replace(/!==/g, "!=").replace(/={2,}/g, "=")}`;
  if (/&&|\|\|/.test(code)) return 'Join conditions with the words "and" and "or".';
  if (/!(?!=)|\bnot\b/.test(code)) return "Negate with $not(…).";
  return code.includes("{{") ? "This is an expression already: leave out the {{ }}." : undefined;
}

function parse(source: string): jsonataType.Expression {
  try {
    return jsonata()(source, {
      timeout: RUNAWAY_MS,
      stack: 500,
      RegexEngine: GuardedRegExp as unknown as RegExpConstructor,
    });
  } catch (error) {
    throw new Problem(`This expression does not parse: ${messageOf(error)}.`, syntaxFix(source));
  }
}

const BARE_NAME = /^\s*(\$?)(?!(?:true|false|null)\s*$)([a-zA-Z_]\w*)\s*$/;

const FILE_KEY = /^\s*\$file\.(\w+)\s*$/;

export function isExpression(source: string): boolean {
  try {
    return BARE_NAME.test(source) || FILE_KEY.test(source) || Boolean(parse(source));
  } catch {
    return false;
  }
}

/** JSONata's results carry marks of its own, and may hold functions. */
function toValue(result: unknown): Value {
  if (typeof result === "string" || typeof result === "boolean") return result;
  if (typeof result === "number") return Number.isFinite(result) ? result : null;
  const plain = (key: string, part: unknown): unknown => {
    if (typeof part === "function" || key.startsWith("_jsonata_"))
      throw new Problem("the result is a function; call it with (…)");
    if (part instanceof Set || part instanceof Map)
      throw new Problem("the result is a Set or a Map; make it a list or an object");
    return part;
  };
  return JSON.parse(JSON.stringify(result ?? null, plain)) as Value;
}

const builtInFromMillis = once(() => parse("$fromMillis($0, $1, $2)"));

/** JSONata knows a zone only as an offset, and writes NaN for a name. */
function fromMillis(millis?: number, picture?: string, zone?: string): Promise<unknown> {
  const offset = zone === undefined || /^[+-]?\d{4}$/.test(zone) ? zone : offsetOf(zone, millis ?? 0);
  return builtInFromMillis().evaluate({}, { 0: millis, 1: picture, 2: offset });
}

function offsetOf(zone: string, millis: number): string {
  const parts = new Intl.DateTimeFormat("en", { timeZone: zone, timeZoneName: "longOffset" }).formatToParts(millis);
  return parts.find(({ type }) => type === "timeZoneName")?.value.replaceAll(/GMT|:/g, "") || "+0000";
}

function compileJsonata(source: string, place: Place, names: Names): Evaluate {
  const expression = parse(source);
  const tree = expression.ast() as SyntaxNode;
  const reads = findReads(tree);
  checkReads(source, reads, names, place);
  const shortcut = compileShortcut<Variables>({ ...tree }, (name) =>
    isReserved(name) && !BUILT_INS.has(name) ? (variables) => variableOf(variables, name) : undefined,
  );
  const rewritten = applyNullRules(tree, BUILT_INS);
  for (const key of Object.keys(tree)) delete tree[key];
  Object.assign(tree, rewritten);
  for (const [name, helper] of Object.entries(NULL_HELPERS)) expression.assign(name, helper);
  if (reads.variables.has("fromMillis")) expression.assign("fromMillis", fromMillis);
  const used = [...reads.variables].filter((name) => {
    const own = isReserved(name) || names.variables?.includes(name) ? undefined : place.source.functions?.get(name);
    if (own) expression.assign(name, own);
    return !own && !BUILT_INS.has(name);
  });
  const interpret: Evaluate = async (item, variables) => {
    try {
      return toValue(
        await expression.evaluate(item, Object.fromEntries(used.map((name) => [name, variableOf(variables, name)]))),
      );
    } catch (error) {
      throw place.problem(`${source.trim()}: ${messageOf(error)}`);
    }
  };
  if (!shortcut) return interpret;
  return (item, variables) => {
    const value = shortcut(item, variables);
    return value === undefined ? interpret(item, variables) : value;
  };
}

export function compileExpression(source: string, place: Place, names: Names): Evaluate {
  const [, key] = (names.variables?.includes("file") && FILE_KEY.exec(source)) || [];
  if (key !== undefined) return (_, { file }) => file?.[key] ?? null;
  const [, dollar, name] = BARE_NAME.exec(source) ?? [];
  if (name === undefined || (dollar && (BUILT_INS.has(name) || (!isReserved(name) && place.source.functions))))
    return place.attempt(
      () => compileJsonata(source, place, names),
      () => null,
    );
  // Most expressions are one name, which needs no library.
  checkReads(source, { fields: new Set(dollar ? [] : [name]), variables: new Set(dollar ? [name] : []) }, names, place);
  return dollar
    ? (_, variables) => variableOf(variables, name) ?? null
    : (item) => (Object.hasOwn(item, name) ? (item[name] ?? null) : null);
}

/** JSONata's own idea of truth. */
export function holds(value: Value): boolean {
  if (Array.isArray(value)) return value.some(holds);
  return typeof value === "object" && value !== null ? Object.keys(value).length > 0 : Boolean(value);
}
