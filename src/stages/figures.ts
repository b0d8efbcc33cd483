import type { Tally } from "../values/tally.ts";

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
  output?: { target: string; items: number; isFile: boolean; isLive: boolean };
}
