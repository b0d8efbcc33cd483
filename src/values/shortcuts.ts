// Most expressions compare or join a few plain values, and JSONata's interpreter takes ten times as long as that does.
import type { SyntaxNode } from "./null-rules.ts";
import type { Item, Value } from "./value.ts";

type Plain = string | number | boolean | null;

/** Gives nothing where the interpreter must decide: for a list, a table, a wrong type, and most uses of null. */
export type Shortcut<V> = (item: Item, variables: V) => Plain | undefined;
type Operation = (left: Plain, right: Plain) => Plain | undefined;

const arithmetic =
  (work: (left: number, right: number) => number): Operation =>
  (left, right) => {
    const result = typeof left === "number" && typeof right === "number" ? work(left, right) : NaN;
    return Number.isFinite(result) ? result : undefined;
  };

const ordering =
  (work: (left: string | number, right: string | number) => boolean): Operation =>
  (left, right) =>
    (typeof left === "number" || typeof left === "string") && typeof left === typeof right
      ? work(left, right as typeof left)
      : undefined;

/** JSONata rounds other numbers as it writes them. */
const isWrittenAsItIs = (value: Plain): boolean =>
  typeof value === "string" || (typeof value === "number" && (value | 0) === value);

const OPERATORS: Record<string, Operation> = {
  "+": arithmetic((left, right) => left + right),
  "-": arithmetic((left, right) => left - right),
  "*": arithmetic((left, right) => left * right),
  "/": arithmetic((left, right) => left / right),
  "%": arithmetic((left, right) => left % right),
  "<": ordering((left, right) => left < right),
  "<=": ordering((left, right) => left <= right),
  ">": ordering((left, right) => left > right),
  ">=": ordering((left, right) => left >= right),
  "=": (left, right) => left === right,
  "!=": (left, right) => left !== right,
  "&": (left, right) => (isWrittenAsItIs(left) && isWrittenAsItIs(right) ? `${left}${right}` : undefined),
  and: (left, right) => Boolean(left) && Boolean(right),
  or: (left, right) => Boolean(left) || Boolean(right),
};

const FUNCTIONS: Record<string, Operation> = {
  "exists 1": (value) => value !== null,
  "not 1": (value) => !value,
  "lowercase 1": (text) => (typeof text === "string" ? text.toLowerCase() : undefined),
  "uppercase 1": (text) => (typeof text === "string" ? text.toUpperCase() : undefined),
  "contains 2": (text, part) =>
    typeof text === "string" && typeof part === "string" ? text.includes(part) : undefined,
};

/** A node with any other key has a filter, a grouping or the like. */
const KNOWN_KEYS = new Set(
  "type value position lhs rhs steps expressions procedure arguments name condition then else".split(" "),
);

function plainOf(value: Value | undefined): Plain | undefined {
  return typeof value === "object" && value !== null ? undefined : (value ?? null);
}

function apply<V>(
  operation: Operation | undefined,
  [left, right]: (Shortcut<V> | undefined)[],
): Shortcut<V> | undefined {
  if (!operation || !left || !right) return undefined;
  return (item, variables) => {
    const [first, second] = [left(item, variables), right(item, variables)];
    return first === undefined || second === undefined ? undefined : operation(first, second);
  };
}

/** `variableNamed` gives the reader of a variable, if it is one of the page's. */
export function compileShortcut<V>(
  node: SyntaxNode,
  variableNamed: (name: string) => ((variables: V) => Value | undefined) | undefined,
): Shortcut<V> | undefined {
  if (!Object.keys(node).every((key) => KNOWN_KEYS.has(key))) return undefined;
  const compile = (part: unknown): Shortcut<V> | undefined => compileShortcut(part as SyntaxNode, variableNamed);
  const name = String(node.value);
  switch (node.type) {
    case "string":
    case "number":
    case "value":
      return () => node.value as Plain;
    case "name":
      return (item) => (Object.hasOwn(item, name) ? plainOf(item[name]) : null);
    case "variable": {
      const read = variableNamed(name);
      return read && ((_, variables) => plainOf(read(variables) ?? []));
    }
    case "path":
    case "block": {
      const [only, ...more] = (node.steps ?? node.expressions) as SyntaxNode[];
      return only && more.length === 0 ? compile(only) : undefined;
    }
    case "binary":
      return apply(OPERATORS[name], [compile(node.lhs), compile(node.rhs)]);
    case "function": {
      const [procedure, given] = [node.procedure as SyntaxNode, node.arguments as SyntaxNode[]];
      // A field that is null does not exist, but the constant does.
      if (procedure.value === "exists" && given[0]?.type !== "path") return undefined;
      const operation =
        procedure.type === "variable" ? FUNCTIONS[`${String(procedure.value)} ${given.length}`] : undefined;
      return apply(operation, [...given.map(compile), () => null]);
    }
    case "condition": {
      const [test, yes, no] = [compile(node.condition), compile(node.then), node.else ? compile(node.else) : undefined];
      if (!test || !yes || !no) return undefined;
      return (item, variables) => {
        const verdict = test(item, variables);
        return verdict === undefined ? undefined : (verdict ? yes : no)(item, variables);
      };
    }
    default:
      return undefined;
  }
}
