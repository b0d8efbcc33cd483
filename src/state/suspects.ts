// Pages that can be judged only beside the run's others: those that gave little, and those that are one and the same.
import type { Outline } from "../extract/outline.ts";
import type { Database } from "./database.ts";
import type { Lease } from "./frontier.ts";

export interface Suspect {
  lease: Lease;
  /** Where it led. */
  url: string;
  /** Whether it counted as read, and the log entry of its items. */
  wasRead: boolean;
  entry?: number | undefined;
  /** How many of its selectors found something. */
  filled: number;
  outline?: Outline | undefined;
}

export interface SuspectGroup {
  fingerprint: string;
  type: string;
  /** How many different things were asked for. */
  names: number;
  filled: number;
  redirects: number;
  size: number;
}

/** In the place of a fingerprint, for a page that has no rows or few of its fields. */
export const ODD = "";

export class Suspects {
  private readonly sql;

  constructor(database: Database) {
    this.sql = {
      add: database.prepare("INSERT OR REPLACE INTO suspects VALUES (?, ?, ?, ?, ?, ?, ?)"),
      groups: database.prepare<[string, string, number, number, number, number]>(
        `SELECT fingerprint, type, count(DISTINCT name), max(filled), sum(is_redirected), count(*) FROM suspects
         WHERE fingerprint != '' GROUP BY fingerprint, type HAVING count(*) > 2`,
      ),
      next: database.prepare<[number, string]>(
        "SELECT id, json FROM suspects WHERE fingerprint = ? AND id > ? ORDER BY id LIMIT 100",
      ),
      ledTo: database.prepare<[string]>(
        `SELECT json FROM suspects WHERE fingerprint IN (SELECT fingerprint FROM suspects WHERE id = ?1 AND fingerprint != '')
         AND id != ?1 AND NOT json ->> 'wasRead' AND json ->> 'url' = ?2`,
      ),
      remove: database.prepare("DELETE FROM suspects WHERE id = ?"),
    };
  }

  add(fingerprint: string, name: string, suspect: Suspect): void {
    const { lease, url, filled } = suspect;
    this.sql.add.run(
      lease.id,
      fingerprint,
      lease.request.to,
      name,
      filled,
      Number(url !== lease.request.url),
      JSON.stringify(suspect),
    );
  }

  groups(): SuspectGroup[] {
    return this.sql.groups.all().map(([fingerprint, type, names, filled, redirects, size]) => ({
      fingerprint,
      type,
      names,
      filled,
      redirects,
      size,
    }));
  }

  *withFingerprint(fingerprint: string): Generator<Suspect> {
    for (let after = -Infinity, rows; (rows = this.sql.next.all(fingerprint, after)).length > 0;) {
      after = rows.at(-1)?.[0] ?? after;
      for (const [, json] of rows) yield JSON.parse(json) as Suspect;
    }
  }

  /** The pages that were passed over because they redirect to this one. */
  ledTo({ lease, url }: Suspect): Suspect[] {
    return this.sql.ledTo.all(lease.id, url).map(([json]) => JSON.parse(json) as Suspect);
  }

  remove({ lease }: Suspect): void {
    this.sql.remove.run(lease.id);
  }
}
