// What an export writes to while the run lasts, and what then makes it visible.
import type { Ack } from "../../delivery/ack.ts";
import type { Item } from "../../values/value.ts";

export interface Outgoing {
  item: Item;
  url: string;
  /** The key of its page. */
  source?: string | undefined;
  /** It is closed once the batch is written. */
  ack: Ack;
  /** As on its row. */
  path: string;
  part: string;
}

export interface Refused {
  url: string;
  reason: string;
}

/** A batch is never empty, and the next waits for the last. */
export interface Sink {
  /** May give the items that the destination would not take, with the reasons. */
  write(batch: Outgoing[]): Promise<Map<Outgoing, string> | void>;
  close(): Promise<void>;
}

/** One output's part in publishing. */
export interface Publisher {
  /** What a process must hold that commits without having written. */
  lock?: [path: string, target: string];
  /** Does all that can fail without changing what readers see. */
  prepare(): Promise<void>;
  /** Can be done again after a kill, with no `prepare`. Gives what the destination would not take. */
  commit(): Promise<Refused[]>;
}
