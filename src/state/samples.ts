// What a few pages of each type gave, for `repair`. A run's samples become the good ones when it is published.
import type { Link } from "../extract/links.ts";
import type { PageResult } from "../tasks/task.ts";
import { isEmpty, type Item } from "../values/value.ts";
import type { Database } from "./database.ts";
import type { PageRequest } from "./frontier.ts";

export interface PageSample {
  request: PageRequest;
  fetchedAt: string;
  items: Item[];
  links: Pick<Link, "url" | "to" | "carry">[];
  next: string | undefined;
}

const [PAGES_A_TYPE, MOST_ITEMS, MOST_LINKS, LARGEST] = [12, 40, 200, 512 * 1024];
/** How long the samples of a working crawl outlast runs that end well with a field lost. */
const KEPT_MS = 60 * 86_400_000;

export function sampleOf(request: PageRequest, { items, links, next, fetchedAt }: PageResult): PageSample {
  return {
    request: { ...request, trail: undefined },
    fetchedAt,
    items: (JSON.parse(items) as Item[]).slice(0, MOST_ITEMS),
    links: links.slice(0, MOST_LINKS).map(({ url, to, carry }) => ({ url, to, carry })),
    next: next?.url,
  };
}

/** They are among the state's records, as `sample GENERATION NUMBER TYPE`. */
function read(database: Database, generation: "new" | "good"): PageSample[] {
  const rows = database
    .prepare<[string]>("SELECT json FROM records WHERE name GLOB ? ORDER BY name")
    .all(`sample ${generation} *`);
  return rows.map(([json]) => JSON.parse(json) as PageSample);
}

export class PageSampler {
  private readonly counts = new Map<string, number>();
  private readonly save;

  constructor(database: Database) {
    this.save = database.prepare("INSERT OR REPLACE INTO records VALUES (?, ?)");
  }

  add(request: PageRequest, result: PageResult): void {
    const count = this.counts.get(request.to) ?? 0;
    if (count >= PAGES_A_TYPE || result.isEmpty) return;
    this.counts.set(request.to, count + 1);
    const json = JSON.stringify(sampleOf(request, result));
    if (json.length <= LARGEST) this.save.run(`sample new ${String(count).padStart(2, "0")} ${request.to}`, json);
  }
}

export const goodSamples = (database: Database): PageSample[] => read(database, "good");

export function clearNewSamples(database: Database): void {
  database.prepare("DELETE FROM records WHERE name GLOB 'sample new *'").run();
}

/** By field or kind of link, whether any of these pages gave it. */
function partsOf(samples: PageSample[]): Map<string, boolean> {
  const parts = new Map([["next", samples.some(({ next }) => next)]]);
  for (const { items, links } of samples) {
    for (const item of [...items, ...links.map(({ carry = {} }) => carry)])
      for (const [name, value] of Object.entries(item))
        parts.set(`field ${name}`, parts.get(`field ${name}`) === true || !isEmpty(value));
    parts.set("links", parts.get("links") === true || links.length > 0);
  }
  return parts;
}

/** A small crawl may end well after a redesign, and must not then forget what its fields gave. */
export function publishSamples(database: Database, isAccepted: boolean): void {
  const [fresh, good] = [read(database, "new"), read(database, "good")];
  for (const type of new Set(fresh.map(({ request }) => request.to))) {
    const [own = [], earlier = []] = [fresh, good].map((samples) =>
      samples.filter(({ request }) => request.to === type),
    );
    const [has, had] = [partsOf(own), partsOf(earlier)];
    const isRecent = Date.now() - Date.parse(earlier[0]?.fetchedAt ?? "") < KEPT_MS;
    if (!isAccepted && isRecent && [...has].some(([part, isThere]) => !isThere && had.get(part))) continue;
    database.prepare("DELETE FROM records WHERE name GLOB 'sample good *' AND substr(name, 16) = ?").run(type);
    database
      .prepare(
        "INSERT INTO records SELECT 'sample good' || substr(name, 11), json FROM records WHERE name GLOB 'sample new *' AND substr(name, 15) = ?",
      )
      .run(type);
  }
}
