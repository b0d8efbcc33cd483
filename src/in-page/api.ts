// What our script in a page can be asked to do. It is the only file here that the rest of the program imports.

export interface Rest {
  /** False if the page was still busy when the time was up. */
  isQuiet: boolean;
  /** It showed a spinner to the end, and had timers running. */
  isLoading: boolean;
  /** Changes when the page's text or its number of elements does. */
  state: string;
  /** How far it can be scrolled, in all its boxes. */
  extent: number;
}

export interface Markup {
  html: string;
  /** The page has stored something that only a new tab is sure to be rid of. */
  hasTraces: boolean;
}

export interface PageApi {
  /** `wanted` select what the crawl reads. While one finds nothing, the page gets longer to rest. */
  rest(wanted: string[], mostMs: number): Promise<Rest>;
  /** Notes the rows that are there now, in case they go. */
  keepRows(selectors: string[], isAfterClick: boolean): void;
  /** These four wait a short while for their element, and give whether it came. */
  waitFor(selector: string): Promise<boolean>;
  fill(selector: string, text: string): Promise<boolean>;
  choose(selector: string, option: string): Promise<boolean>;
  click(selector: string): Promise<boolean>;
  /** What a click would meet. */
  target(selector: string): "ready" | "disabled" | "gone";
  /** A key is about to be pressed. */
  begin(): void;
  /** Moves each box that scrolls by less than a screen. Gives false at their end. */
  scroll(): boolean;
  /** Goes back to where the page last grew, since a trigger there may have been passed over. */
  scrollBack(): void;
  /** After this the page can do nothing more. */
  read(url: string, each: string[], wanted: string[]): Markup;
}

export const API_NAME = "__runcrawl";
