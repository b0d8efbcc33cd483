// JSON as sites publish it: with comments, as a JavaScript literal, or in a wrapper. Nothing is evaluated, and nothing is completed.
import type * as Acorn from "acorn";
import { lazy } from "../base/lazy.ts";
import { Problem } from "../base/problem.ts";
import type { Value } from "../values/value.ts";
import { parseJson } from "./json.ts";

const acorn = lazy<typeof Acorn>("acorn");

/** What keeps a reply from running as a script. */
const GUARD = /^\s*(\)\]\}',?|while ?\(1\);|for ?\(;;\);|&&&START&&&|\{\}&&)/;
const CONSTANTS = new Set(["undefined", "NaN", "Infinity"]);
const STRING_OR_COMMENT = /"(?:[^"\\]|\\[^])*"|'(?:[^'\\\n]|\\[^])*'|\/\/.*|\/\*[^]*?(?:\*\/|$)/g;

class NotData extends Error {}

function valueOf(node: Acorn.AnyNode | null | undefined): Value {
  switch (node?.type) {
    case "ObjectExpression":
      return Object.fromEntries(
        node.properties.map((member) => {
          if (member.type !== "Property" || member.computed) throw new NotData();
          return [member.key.type === "Identifier" ? member.key.name : valueOf(member.key), valueOf(member.value)];
        }),
      ) as Value;
    case "ArrayExpression":
      return node.elements.map((member) => (member ? valueOf(member) : null));
    case "Literal":
      if (node.regex) throw new NotData();
      return (
        node.bigint ??
        (/^\d{16,}$/.test(node.raw ?? "") && !Number.isSafeInteger(node.value)
          ? (node.raw as string)
          : (node.value as Value))
      );
    case "TemplateLiteral":
      if (node.expressions.length === 0) return node.quasis[0]?.value.cooked ?? "";
      break;
    case "Identifier":
      if (CONSTANTS.has(node.name)) return null;
      break;
    case "UnaryExpression": {
      // Minifiers write !0 for true and void 0 for nothing.
      const value = valueOf(node.argument);
      if (node.operator === "!") return !value;
      if (node.operator === "void" || value === null) return null;
      if (node.operator === "-" || node.operator === "+")
        return typeof value === "number"
          ? Number(node.operator + value)
          : node.operator.replace("+", "") + String(value as string);
      break;
    }
    case "CallExpression": {
      const { callee } = node;
      const isParse =
        callee.type === "MemberExpression" && callee.object.type === "Identifier" && callee.object.name === "JSON";
      const [text] = isParse ? node.arguments.map(valueOf) : [];
      const value = typeof text === "string" ? parseJson(text) : undefined;
      if (value !== undefined && !(value instanceof Problem)) return value;
    }
  }
  throw new NotData();
}

/** What an assignment or a callback is given. */
function unwrapped(node: Acorn.AnyNode | null | undefined): Acorn.AnyNode | null | undefined {
  if (node?.type === "ExpressionStatement") return unwrapped(node.expression);
  if (node?.type === "VariableDeclaration")
    return node.declarations.length === 1 ? node.declarations[0]?.init : undefined;
  if (node?.type === "AssignmentExpression" || node?.type === "LogicalExpression") return unwrapped(node.right);
  const isCallback =
    node?.type === "CallExpression" && node.arguments.length === 1 && node.arguments[0]?.type !== "Literal";
  return isCallback ? node.arguments[0] : node;
}

export function parseLooseJson(text: string): Value | Problem {
  const strict = parseJson(text);
  if (!(strict instanceof Problem) || !/[[{]/.test(text)) return strict;
  const bare = text
    .replace(GUARD, "")
    .replaceAll(STRING_OR_COMMENT, (token) => (token.startsWith('"') ? token.replaceAll(/(?<!\\)\r?\n/g, " ") : token));
  const parse = (source: string): Acorn.AnyNode | null | undefined => {
    const statements = acorn()
      .parse(source, { ecmaVersion: "latest" })
      .body.filter(({ type }) => type !== "EmptyStatement");
    return statements.length === 1 ? unwrapped(statements[0]) : undefined;
  };
  // At the start of a statement, a brace would open a block.
  for (const source of [`data = ${bare}`, bare]) {
    try {
      const value = valueOf(parse(source));
      if (typeof value === "object" && value !== null) return value;
    } catch {
      // The strict parser's message names the place.
    }
  }
  return strict;
}
