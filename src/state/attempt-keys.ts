// A set that lasts for one attempt, and that may outgrow memory.
import type { Database } from "./database.ts";

export class AttemptKeys {
  /** Gives whether the key is new. */
  readonly add: (key: string) => boolean;

  constructor(database: Database) {
    database.prepare("DELETE FROM temp.keys").run();
    this.add = database.prepareSet("temp.keys");
  }
}
