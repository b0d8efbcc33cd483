// A sample of a site's replies, kept beside its crawl file in a form that reads well in a diff and holds no secret.
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join, parse } from "node:path";
import { syntaxOf } from "../document/document.ts";
import type { Stored } from "../http/cache.ts";
import { headerOf } from "../http/messages.ts";
import type { Plan } from "../plan/plan.ts";
import { isSecretUse, spellingsOf, tokensIn } from "../plan/secrets.ts";
import type { Variables } from "../plan/variables.ts";
import { hex } from "../base/hash.ts";
import { cannot, Problem } from "../base/problem.ts";
import type { Item } from "../values/value.ts";

export const RECORDING_FORMAT = 1;

/** By the URL of the page that gave them. */
export type ItemsByPage = Record<string, Item[]>;

export interface Recording {
  recordedAt: string;
  variables: Variables;
  /** Start URLs that came from Redis. */
  pushed: string[];
  replies: Stored[];
}

interface Index extends Omit<Recording, "replies"> {
  format: number;
  replies: (Pick<Stored, "request" | "status" | "headers"> & { file?: string })[];
}

type Swap = [from: string, to: string];

export function recordingFolderOf(file: string): string {
  const { dir, name } = parse(file);
  return join(dir, `${name}.recording`);
}

/** A secret that the crawl file spells out gets a stand-in for each spelling, which a replay can turn back. */
function literalSwaps(secrets: string[]): Swap[] {
  return secrets.flatMap((secret) =>
    spellingsOf(secret).map((spelling, index): Swap => [spelling, `SECRET${hex("sha1", secret).slice(0, 3)}x${index}`]),
  );
}

function swapAll({ replies, ...rest }: Recording, swaps: Swap[]): Recording {
  const sorted = swaps.toSorted((a, b) => b[0].length - a[0].length);
  const inText = (text: string): string =>
    sorted.reduce((result, [from, to]) => result.replaceAll(from, () => to), text);
  const bytesOf = (text: string): string => Buffer.from(text).toString("latin1");
  const inBytes = (bytes: Buffer): Buffer =>
    Buffer.from(
      sorted.reduce(
        (result, [from, to]) => result.replaceAll(bytesOf(from), () => bytesOf(to)),
        bytes.toString("latin1"),
      ),
      "latin1",
    );
  const inData = <T>(data: T): T =>
    JSON.parse(JSON.stringify(data), (_, value: unknown) => (typeof value === "string" ? inText(value) : value)) as T;
  return { ...inData(rest), replies: replies.map(({ body, ...head }) => ({ ...inData(head), body: inBytes(body) })) };
}

/** A secret variable's stand-in becomes its value in a replay, which so needs no secret. `issued` are the secrets that the site gave us. */
export function withoutSecrets(plan: Plan, recording: Omit<Recording, "variables">, issued: string[]): Recording {
  const isNeeded = ({ path: [section, index] }: Plan["variables"][number]): boolean => {
    const { writes, runsUserCode } = (section === "pipeline" && plan.pipeline[Number(index)]?.traits) || {};
    return !writes && !runsUserCode && !["http", "login", "notify"].includes(String(section));
  };
  const secret = plan.variables.filter(isSecretUse).filter(({ value = "" }) => plan.secrets.includes(value));
  const variables = Object.fromEntries(plan.variables.filter(isNeeded).map(({ name, value }) => [name, value]));
  const swaps = secret.flatMap(({ name, value = "" }) =>
    spellingsOf(value).map((spelling): Swap => [spelling, `SECRET_${name}`]),
  );
  // All spellings share one placeholder, so that a replay sends what the recorded request has.
  const given = [...new Set(issued)]
    .filter((token) => !plan.secrets.some((known) => token.includes(known)))
    .flatMap((token) =>
      spellingsOf(token).map((spelling): Swap => [spelling, `SECRET${hex("sha1", token).slice(0, 10)}`]),
    );
  const hidden = swapAll({ ...recording, variables }, [...swaps, ...literalSwaps(plan.secrets), ...given]);
  // A cursor looks like any token, so each gets a stand-in of its own that still leads from one reply to the next.
  const tokens = hidden.replies
    .flatMap(({ request }) => tokensIn(request.url))
    .filter((token) => !token.startsWith("SECRET"));
  return swapAll(
    hidden,
    tokens.map((token) => [token, `T${hex("sha1", unescape(token)).slice(0, 10)}`]),
  );
}

export function withLiterals(recording: Recording, plan: Plan): Recording {
  return swapAll(
    recording,
    literalSwaps(plan.secrets).map(([spelling, placeholder]) => [placeholder, spelling]),
  );
}

function fileNameOf({ request, ...head }: Stored): string {
  const { pathname, search } = new URL(request.url);
  const type = headerOf(head, "content-type") ?? "";
  const ending = /html|xml|json/.test(type) ? syntaxOf(type) : type.includes("pdf") ? "pdf" : "txt";
  const words =
    (pathname + search)
      .replaceAll(/[^a-z\d]+/gi, "-")
      .replaceAll(/^-|-$/g, "")
      .slice(0, 50) || "index";
  return `${words}-${hex("sha1", `${pathname}${search} ${request.body} ${new URL(request.url).hostname}${request.occasion ?? ""}`).slice(0, 6)}.${ending}`;
}

export function saveRecording(folder: string, { replies, ...rest }: Recording, items: ItemsByPage): void {
  const save = (name: string, data: object): void =>
    writeFileSync(join(folder, name), `${JSON.stringify(data, null, 2)}\n`);
  try {
    rmSync(join(folder, "replies"), { recursive: true, force: true });
    mkdirSync(join(folder, "replies"), { recursive: true });
    const listed = replies
      .toSorted((a, b) => (JSON.stringify(a.request) < JSON.stringify(b.request) ? -1 : 1))
      .map((reply) => {
        const file = reply.body.length > 0 ? fileNameOf(reply) : undefined;
        if (file) writeFileSync(join(folder, "replies", file), reply.body);
        return {
          request: reply.request,
          status: reply.status,
          headers: reply.headers,
          file,
        };
      });
    save("recording.json", { format: RECORDING_FORMAT, ...rest, replies: listed } satisfies Index);
    save("items.json", items);
  } catch (error) {
    throw cannot(`write ${folder}`, error);
  }
}

export function readRecording(folder: string): (Recording & { items: ItemsByPage }) | undefined {
  if (!existsSync(join(folder, "recording.json"))) return undefined;
  const read = (name: string): unknown => JSON.parse(new TextDecoder().decode(readFileSync(join(folder, name))));
  try {
    const index = read("recording.json") as Index;
    if (index.format !== RECORDING_FORMAT)
      throw new Problem(`${folder} is from a newer runcrawl.`, "Upgrade runcrawl, or record it again.");
    const replies = index.replies.map(({ file, ...head }) => ({
      ...head,
      storedAt: 0,
      body: file ? readFileSync(join(folder, "replies", basename(file))) : Buffer.alloc(0),
    }));
    return { ...index, replies, items: read("items.json") as ItemsByPage };
  } catch (error) {
    throw cannot(`read ${folder}`, error);
  }
}
