// The first pages that went wrong in a run, as they were, for `try --last`.
import type { KeptReply } from "../tasks/task.ts";
import type { Database } from "./database.ts";
import type { Lease, PageRequest } from "./frontier.ts";

/** Of the pages that failed, and again of those that only lacked something. */
const MOST_KEPT = 20;

export interface KeptPage {
  request: PageRequest;
  reply: KeptReply;
  /** Absent if the page did not fail. */
  cause: string | undefined;
}

export class KeptReplies {
  private readonly sql;

  constructor(database: Database) {
    this.sql = {
      hasRoom: database.prepare<[number, number]>(
        `SELECT has_failed, (SELECT count(*) FROM kept_replies WHERE has_failed = page.has_failed) < ${MOST_KEPT}
         FROM (SELECT ? IN (SELECT id FROM failures) AS has_failed) AS page`,
      ),
      add: database.prepare("INSERT OR REPLACE INTO kept_replies VALUES (?, ?, ?)"),
      all: database.prepare<[string, string | null]>(
        `SELECT kept_replies.json, cause FROM kept_replies LEFT JOIN failures USING (id)
         WHERE cause IS NOT NULL OR NOT has_failed ORDER BY cause IS NULL, abs(id)`,
      ),
    };
  }

  add({ id, request }: Lease, reply: KeptReply): void {
    const [hasFailed = 0, hasRoom] = this.sql.hasRoom.get(id) ?? [];
    if (hasRoom) this.sql.add.run(id, hasFailed, JSON.stringify({ request, reply }));
  }

  /** Those that failed come first. */
  all(): KeptPage[] {
    return this.sql.all
      .all()
      .map(([json, cause]) => ({ ...(JSON.parse(json) as KeptPage), cause: cause ?? undefined }));
  }
}
