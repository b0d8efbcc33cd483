// The types that a user's own stage is written against.
import type { Item } from "../values/value.ts";

export interface ModuleContext {
  /** The crawl's name. */
  crawl: string;
  /** Fires when the run stops or ends. Pass it to whatever waits. */
  signal: AbortSignal;
  /** Counts an item as dropped, with the reason. Do not yield it. */
  drop(item: Item, reason: string): void;
  log(message: string): void;
  /** Calls `listener` when the run has been published, or has ended without. An exporter commits only if `published`. */
  onEnd(listener: (end: { published: boolean }) => unknown): void;
}

export type ModuleStage = (items: AsyncIterable<Item>) => AsyncIterable<Item>;

/** The default export of a `use` module. */
export type StageModule<Options = Item> = (
  options: Options,
  context: ModuleContext,
) => ModuleStage | Promise<ModuleStage>;
