import type { Tally } from "../values/tally.ts";

export type ChangeKind = "new" | "changed" | "gone" | "same";

export interface ChangeFigures extends Record<ChangeKind, number> {
  /** Items that the run may have missed. They are kept for the next. */
  unseen: number;
  examples: {
    change: ChangeKind;
    key: string;
    url: string;
    fields: { name: string; before: string; after: string }[];
  }[];
}

export interface StageFigures {
  name: string;
  dropped: Tally;
  /** Items dropped because an expression failed on them or a destination refused them. */
  errors: number;
  /** Items that it gave beyond those that it took. */
  added: number;
  notes: Tally;
  media?: {
    isImages: boolean;
    store: string;
    into: string;
    downloaded: number;
    uptodate: number;
    leftOut: Tally;
    lost: number;
    refused: number;
  };
  changes?: ChangeFigures;
  output?: { target: string; table?: string | undefined; items: number; isFile: boolean; isLive: boolean };
}
