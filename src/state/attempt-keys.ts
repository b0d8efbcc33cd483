// A set that lasts for one attempt, and that may outgrow memory.
import type { Database, Statement } from "./database.ts";

export class AttemptKeys {
  private readonly insert: Statement<[]>;

  constructor(database: Database) {
    database.prepare("DELETE FROM temp.keys").run();
    this.insert = database.prepare("INSERT OR IGNORE INTO temp.keys VALUES (?)");
  }

  /** Gives whether the key is new. */
  add(key: string): boolean {
    return this.insert.run(key) > 0;
  }
}
