// Lays a crawl file's `method`, `headers`, `form` and `json` over a request.
import { merged } from "../base/merged.ts";
import type { Place } from "../schema/place.ts";
import { Problem } from "../base/problem.ts";
import type { Evaluate } from "../values/expression.ts";
import type { Names } from "../values/names.ts";
import { compileValue } from "../values/template.ts";
import { encodeForm, layOver, type WebRequest, withParameters } from "../values/url.ts";
import { isTable, type Item, toText, type Value } from "../values/value.ts";
import { FORM_TYPE, formPairs } from "../document/form.ts";
import { parseJson } from "../document/json.ts";
import type { RequestOptions } from "./page-options.ts";

/** Headers copied from a browser include these, which are the connection's own business. */
const CONNECTION_HEADERS =
  /^((proxy-)?connection|keep-alive|te|transfer-encoding|upgrade|expect|content-length|http2-settings)$/i;

export function checkRequest(options: RequestOptions & { submit?: string }, place: Place): void {
  if (options.json === undefined) return;
  const rival = options.form
    ? "form"
    : options.submit
      ? "submit"
      : options.method === "GET"
        ? "method: GET"
        : undefined;
  if (rival) place.at("json").reportKey(`A request cannot have both json and ${rival}.`);
}

export function requestKeysOf(options: RequestOptions): Item {
  return Object.fromEntries(
    Object.entries(options).filter(([key]) => ["method", "headers", "form", "json"].includes(key)),
  ) as Item;
}

/** Gives what fills in the request's templates, if it has any keys of its own. */
export function compileRequest(
  options: RequestOptions,
  place: Place,
  names: Names,
): Evaluate<RequestOptions> | undefined {
  const parts = Object.entries(requestKeysOf(options)).map(
    ([key, value]) =>
      [
        key,
        compileValue(value, place.at(key), key === "headers" ? { ...names, variables: ["token"] } : names),
      ] as const,
  );
  if (parts.length === 0) return undefined;
  return async (item, variables) => {
    const filled: Item = {};
    for (const [key, fill] of parts) filled[key] = await fill(item, variables);
    return filled;
  };
}

export function headerTable(headers: Item = {}): Record<string, string> {
  const pairs = Object.entries(headers).filter(([name]) => !CONNECTION_HEADERS.test(name));
  return Object.fromEntries(pairs.map(([name, value]) => [name.toLowerCase(), toText(value)]));
}

/** Tables merge; anything else is replaced. */
export function mergeDeep(base: Value | undefined, newer: Value): Value {
  if (!isTable(base) || !isTable(newer)) return newer;
  return {
    ...base,
    ...Object.fromEntries(Object.entries(newer).map(([key, value]) => [key, mergeDeep(base[key], value)])),
  };
}

function jsonBodyOf({ body, headers }: WebRequest): Value | undefined {
  const json = body !== undefined && headers?.["content-type"]?.includes("json") ? parseJson(body) : undefined;
  return json instanceof Problem ? undefined : json;
}

/** `options` has had its templates filled in. */
export function buildRequest(base: WebRequest, options: RequestOptions, encoding?: string): WebRequest {
  const { form, json, method } = options;
  const request = merged(base, { method: method ?? base.method });
  const withBody = (body: string, type: string): void => {
    Object.assign(request, {
      body,
      method: request.method ?? "POST",
      headers: { ...request.headers, "content-type": type },
    });
  };
  const baseType = base.headers?.["content-type"];
  if (json !== undefined)
    withBody(
      JSON.stringify(mergeDeep(jsonBodyOf(base), json)),
      baseType?.includes("json") ? baseType : "application/json",
    );
  else if (form && method === "GET") request.url = withParameters(base.url, formPairs(form), encoding);
  else if (form)
    withBody(
      layOver(
        baseType?.startsWith(FORM_TYPE) ? (base.body ?? "").split("&") : [],
        encodeForm(formPairs(form), encoding).split("&"),
      ).join("&"),
      FORM_TYPE,
    );
  if (options.headers) request.headers = { ...request.headers, ...headerTable(options.headers) };
  return request.method === "GET" ? { url: request.url, headers: request.headers } : request;
}

/** The same request with one parameter counted up, wherever the request has it. */
export function countUp(
  request: WebRequest,
  param: string,
  { first, step }: { first: number; step: number },
  place: Place,
): WebRequest {
  const next = (current: Value | undefined): number => {
    const number = Number(current ?? first) + step;
    if (!Number.isFinite(number)) throw place.problem(`${param} is "${toText(current)}", which cannot be counted up`);
    return number;
  };
  const inQuery = new URL(request.url).searchParams.get(param);
  if (inQuery !== null || request.body === undefined)
    return { ...request, url: withParameters(request.url, [[param, String(next(inQuery))]]) };
  const json = jsonBodyOf(request);
  if (json === undefined)
    return buildRequest(request, { form: { [param]: next(new URLSearchParams(request.body).get(param)) } });
  const path = isTable(json) && param in json ? [param] : param.split(".");
  const current = path.reduce<Value | undefined>((value, key) => (isTable(value) ? value[key] : undefined), json);
  const counted = typeof current === "string" ? String(next(current)) : next(current);
  return buildRequest(request, { json: path.reduceRight<Value>((value, key) => ({ [key]: value }), counted) });
}
