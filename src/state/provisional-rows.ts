// The rows that this run has written to a database although they lack something, and that `retry` may have to take back.
import type { Item } from "../values/value.ts";
import type { Database } from "./database.ts";

interface Draft {
  id: string;
  item: Item;
}

export class ProvisionalRows {
  private readonly database: Database;

  constructor(database: Database) {
    this.database = database;
  }

  /** Commits, so that no row is written that the state does not know of. */
  note(target: string, pass: string, drafts: Draft[]): void {
    const add = this.database.prepare("INSERT OR REPLACE INTO drafts VALUES (?, ?, ?, ?)");
    for (const { id, item } of drafts) add.run(target, id, pass, JSON.stringify(item));
    this.database.commit();
  }

  /** Those that an earlier pass wrote, and this one did not. */
  outdated(target: string, pass: string): Draft[] {
    return this.database
      .prepare<[string, string]>("SELECT id, json FROM drafts WHERE target = ? AND pass != ?")
      .all(target, pass)
      .map(([id, json]) => ({ id, item: JSON.parse(json) as Item }));
  }
}
