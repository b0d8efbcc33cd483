// Finds a crawl's secrets, so that no log, report or recording shows them.
import { Problem } from "../base/problem.ts";
import { parseJson } from "../document/json.ts";
import type { Path } from "../schema/place.ts";
import { encodeForm, isHarmlessHeader, maskPasswords, type WebRequest } from "../values/url.ts";
import { type Item, toText, type Value } from "../values/value.ts";
import type { Use } from "./variables.ts";

const SECRET_NAME =
  /pass(?!enger)|pwd|secret|token|key(?!word)|auth(?!or$|ors)|cookie|session|credential|signature|^(sig|sid|pin|pw)$/i;
/** Anything shorter would be masked wherever it happens to occur. */
const SHORTEST = 4;

export const isSecretName = (name: string): boolean => SECRET_NAME.test(name);

function isCredential(path: Path): boolean {
  const [table, name] = path.slice(-2).map(String);
  return (
    name === "cookies" || table === "cookies" || (table === "headers" && !isHarmlessHeader(name?.toLowerCase() ?? ""))
  );
}

const isWebhookUrl = (path: Path): boolean => path[0] === "notify" && !path.includes("json") && !path.includes("on");

export function isSecretUse({ path, name }: Use): boolean {
  return (
    isWebhookUrl(path) ||
    SECRET_NAME.test(name) ||
    isCredential(path) ||
    (path[0] === "login" && (path[1] === "form" || path[1] === "json"))
  );
}

function secretsIn(value: Value, path: Path): string[] {
  if (typeof value === "object" && value !== null)
    return Object.entries(value).flatMap(([key, member]) => secretsIn(member, [...path, key]));
  const text = toText(value);
  if (isWebhookUrl(path)) return [text];
  const isSent =
    path.some((step) => step === "form" || step === "headers" || step === "cookies" || step === "options") ||
    path.at(-2) === "json" ||
    (path[0] === "login" && path[1] === "json");
  if ((isSent && SECRET_NAME.test(String(path.at(-1)))) || (isCredential(path) && text.length >= 16)) {
    // "Bearer TOKEN" and "a=1; b=2" hold secrets that may also turn up alone.
    const parts = isCredential(path) ? text.split(/[ ;]+/).map((part) => part.replace(/^[\w-]+=(?=[^=])/, "")) : [];
    return [text, ...parts.filter((part) => part.length >= 8)];
  }
  const password = /^[a-z][\w+]*:\/\/[^/:@]*:([^/]*)@/i.exec(text)?.[1];
  const parameters = path.includes("regex") ? [] : Array.from(text.matchAll(/[?&]([\w.-]+)=([^&#]+)/g));
  return [
    password ?? "",
    ...parameters.map(([, name = "", parameter = ""]) =>
      SECRET_NAME.test(name) && parameter.length >= 8 ? parameter : "",
    ),
  ];
}

/** The secrets in a request as it is sent, some of which a page may have given. */
export function credentialsIn({ headers = {}, body = "" }: WebRequest): string[] {
  const others = Object.fromEntries(
    Object.entries(headers).filter(([name]) => name !== "cookie" && !isHarmlessHeader(name)),
  );
  const json = parseJson(body);
  const form = json instanceof Problem ? Object.fromEntries(new URLSearchParams(body)) : json;
  return secretsIn({ headers: others, form }, []).filter((secret) => secret.length >= 8);
}

export function findSecrets(data: Item, uses: Use[]): string[] {
  // A user name such as "admin" is no secret if the file's own addresses and selectors spell it out.
  const open = JSON.stringify([data.start, data.pages]);
  const isOpen = ({ path, name, value = "" }: Use): boolean =>
    path[0] === "login" && !SECRET_NAME.test(`${name} ${path.at(-1)}`) && open.includes(value);
  const all = [
    ...secretsIn(data, []),
    ...uses.filter((use) => isSecretUse(use) && !isOpen(use)).map(({ value = "" }) => value),
  ];
  return [...new Set(all)].filter((secret) => secret.length >= SHORTEST && !/\{\{|\$\{|^(true|false)$/.test(secret));
}

/** A secret as it is written, and as a URL, a form or JSON would spell it. */
export function spellingsOf(secret: string): string[] {
  const inQuery = new URL(`http://host/?${secret.replaceAll("#", "%23")}`).search.slice(1);
  return [
    ...new Set([
      secret,
      inQuery,
      encodeURIComponent(secret.toWellFormed()),
      encodeForm([["", secret]]).slice(1),
      JSON.stringify(secret).slice(1, -1),
    ]),
  ];
}

/** For a line of a file that could not be read, whose secrets are known only by their names. */
export function maskNamedValues(line: string): string {
  return maskPasswords(line).replaceAll(
    /([\w-]+)(["']?(?:: +|=)["']?)([^,{}&#\n]+)/g,
    (whole, name: string, between: string, value: string) =>
      name !== "key" && SECRET_NAME.test(name) && !value.startsWith("$")
        ? name + between + "*".repeat(value.length)
        : whole,
  );
}

const LONG_PARAMETER = /([?&;]([\w.-]+)=)([^\s&#"'<>\\]{12,})/g;

/** A site's own links may hold a token too. */
export function tokensIn(url: string): string[] {
  return [...url.matchAll(LONG_PARAMETER)].flatMap(([, , name = "", value = ""]) =>
    SECRET_NAME.test(name) ? [value, unescape(value)] : [],
  );
}

function maskQueries(text: string): string {
  return text.replaceAll(LONG_PARAMETER, (whole, lead: string, name: string) =>
    SECRET_NAME.test(name) ? `${lead}***` : whole,
  );
}

const MOST_ISSUED = 20;

/** `keepSecret` adds a token that the site has issued. */
export function redactor(secrets: string[]): {
  redact: (text: string) => string;
  keepSecret: (secret: string) => void;
} {
  let issued: string[] = [];
  const spell = (): string[] => [...secrets, ...issued].flatMap(spellingsOf).toSorted((a, b) => b.length - a.length);
  let spellings = spell();
  return {
    redact: (text) =>
      spellings.reduce((masked, secret) => masked.replaceAll(secret, "***"), maskQueries(maskPasswords(text))),
    keepSecret(secret) {
      if (secret.length >= SHORTEST) issued = [...issued.slice(-MOST_ISSUED), secret];
      spellings = spell();
    },
  };
}
