// Does on a page what `render` asks: waits, takes the steps, clicks and scrolls.
import { setTimeout as sleep } from "node:timers/promises";
import type { Note } from "../../document/document.ts";
import type { Render, Step } from "../../extract/render.ts";
import { KEY_CODES } from "../../extract/render-options.ts";
import { HttpProblem } from "../../http/messages.ts";
import type { PageApi, Rest } from "../../in-page/api.ts";
import { formatCount, formatDuration } from "../../values/units.ts";
import { Clock } from "./clock.ts";
import { ScriptError, type Tab } from "./tab.ts";
import type { Traffic } from "./traffic.ts";

const MOST_REPEATS = 100;
const MOST_SCREENS = 5000;
/** How long a "more" button may stay disabled, or away, before the list is taken to have ended. */
const [DISABLED_MS, AWAY_MS] = [3000, 300];

export class Reader {
  readonly notes: Note[] = [];
  readonly clock: Clock;
  private hasStopped = false;
  private readonly tab: Tab;
  private readonly traffic: Traffic;
  private readonly render: Render;
  private readonly page: { url: string; timeout: number };

  constructor(tab: Tab, traffic: Traffic, render: Render, page: Reader["page"]) {
    this.tab = tab;
    this.traffic = traffic;
    this.render = render;
    this.page = page;
    const hang = (): void => tab.close(`the page's scripts ran for more than ${formatDuration(page.timeout)}`);
    this.clock = new Clock(() => traffic.isWaiting, page.timeout, hang);
  }

  async perform(steps: Step[]): Promise<void> {
    const { render, traffic } = this;
    const { waitFor, click, scroll } = render;
    if (waitFor !== undefined)
      await this.until(`waitFor: nothing matched ${waitFor.written}`, () => this.call("waitFor", waitFor.selector));
    const awaited = waitFor ?? steps[0];
    await this.rest(awaited ? [awaited.selector] : render.wanted);
    traffic.followsLinks = true;
    for (const [index, step] of steps.entries()) {
      await this.until(`step ${index + 1}, ${step.action}: nothing matched ${step.written}`, () => this.take(step));
      await this.rest();
    }
    if (render.captures)
      await this.until(
        "capture: no request matched",
        async () => traffic.data.some((one) => one?.isCaptured) || sleep(25, false),
      );
    if (click.length > 0 || scroll) await this.call("keepRows", render.rows, false);
    // A button may come only at the end of what scrolling loads.
    for (let rounds = 0; !this.hasStopped; rounds++) {
      if (rounds > (render.maxClicks ?? MOST_REPEATS)) return this.stop("click", formatCount(rounds, "click"));
      let hasClicked = false;
      for (const button of click) hasClicked = (await this.clickThrough(button)) || hasClicked;
      if (!scroll || (rounds > 0 && !hasClicked)) return;
      await this.scrollThrough(scroll === true ? MOST_REPEATS + 1 : scroll);
    }
  }

  /** Waits out a navigation, in which there is no page to ask. */
  async call<N extends keyof PageApi>(
    name: N,
    ...parameters: Parameters<PageApi[N]>
  ): Promise<Awaited<ReturnType<PageApi[N]>>> {
    for (const began = this.clock.now; ; await sleep(10)) {
      const answer = await this.clock.watch(this.tab.call(name, ...parameters)).catch((error: unknown) => {
        if (error instanceof ScriptError && error.message.startsWith("SyntaxError"))
          throw new HttpProblem(`the browser cannot read the selector ${String(parameters[0])}`);
        if (error instanceof ScriptError || !this.tab.isOpen) throw error;
      });
      if (answer) return answer.value;
      if (this.clock.now - began > this.page.timeout) throw new Error("the page did not load");
    }
  }

  private async until(fault: string, attempt: () => Promise<boolean>): Promise<void> {
    const { timeout } = this.page;
    for (const began = this.clock.now; !(await attempt());)
      if (this.clock.now - began > timeout)
        throw new HttpProblem(`${fault} within ${formatDuration(timeout)}`, "transient");
  }

  /** Until the page has no request open and no work ahead. One that never rests is taken as it is. Gives its state. */
  private async rest(wanted: string[] = []): Promise<Rest> {
    const { traffic, clock, page, render } = this;
    const [began, startedAt] = [clock.now, performance.now()];
    const patience = page.timeout / 3;
    // With `waitFor`, the crawl file has said what the page needs, so a request that stays open is not waited out.
    const isOverdue = (): boolean =>
      clock.now - began > patience ||
      (render.waitFor !== undefined && !traffic.followsLinks && performance.now() - startedAt > patience);
    for (;;) {
      while (!traffic.isIdle && !isOverdue() && this.tab.isOpen)
        await Promise.race([traffic.nextEvent(), clock.nextTick()]);
      const { events } = traffic;
      const rest = await this.call("rest", wanted, patience);
      if (rest.isLoading) this.noteUnfinished("it still showed that it was loading");
      if (isOverdue() || rest.isLoading || (rest.isQuiet && traffic.isIdle && traffic.events === events)) return rest;
    }
  }

  private async take({ action, selector, text }: Step): Promise<boolean> {
    this.traffic.forgetRepeats();
    if (action === "fill" || action === "choose") {
      this.traffic.beginQuery();
      return this.call(action, selector, text);
    }
    if (action !== "press") return this.call(action, selector);
    await this.call("begin");
    const key = text === "Space" ? " " : text;
    const event = { key, code: text, windowsVirtualKeyCode: KEY_CODES[text as keyof typeof KEY_CODES] };
    const typed = key === "Enter" ? "\r" : key.length === 1 ? key : undefined;
    await this.clock.watch(
      this.tab.send("Input.dispatchKeyEvent", { ...event, type: typed ? "keyDown" : "rawKeyDown", text: typed }),
    );
    await this.clock.watch(this.tab.send("Input.dispatchKeyEvent", { ...event, type: "keyUp" }));
    return true;
  }

  private async look(isAfterClick = false): Promise<Rest> {
    const rest = await this.rest();
    await this.call("keepRows", this.render.rows, isAfterClick);
    this.traffic.forgetRepeats();
    return rest;
  }

  private async isClickable(selector: string): Promise<boolean> {
    for (const began = this.clock.now; ; await sleep(50)) {
      const target = await this.call("target", selector);
      if (target === "ready") return true;
      if (this.clock.now - began > (target === "disabled" ? DISABLED_MS : AWAY_MS)) return false;
    }
  }

  /** Gives whether that showed anything new. */
  private async clickThrough({ selector, written }: Render["click"][number]): Promise<boolean> {
    // In a list that draws only the rows in view, new rows show in nothing but its height.
    const stateOf = ({ state, extent }: Rest): string => `${state} ${extent}`;
    const states = new Set([stateOf(await this.look())]);
    for (let clicks = 0; await this.isClickable(selector); clicks++) {
      if (clicks === (this.render.maxClicks ?? MOST_REPEATS)) {
        this.stop("click", formatCount(clicks, "click"));
        break;
      }
      const { navigations } = this.traffic;
      await this.call("click", selector);
      const state = stateOf(await this.look(true));
      if (this.traffic.navigations > navigations && (await this.call("target", selector)) !== "gone")
        throw new HttpProblem(
          `click: ${written} leads to another page`,
          "lasting",
          "Follow it with paginate, or take it once in render.steps.",
        );
      if (states.has(state)) break;
      states.add(state);
    }
    return states.size > 1;
  }

  /** A round ends when the page has loaded more. */
  private async scrollThrough(mostRounds: number): Promise<void> {
    await this.call("scrollBack");
    let [last, rounds, isNewSinceTurn] = [await this.look(), 0, false];
    let tallest = last.extent;
    for (let screens = 0; screens < MOST_SCREENS; screens++) {
      const before = this.traffic.events;
      const hasMoved = await this.call("scroll");
      const now = await this.look();
      // A list that draws only the rows in view may shrink and grow again as it does.
      const hasLoaded = now.extent > tallest || (this.traffic.events > before && now.state !== last.state);
      [last, tallest] = [now, Math.max(tallest, now.extent)];
      if (hasLoaded && ++rounds >= mostRounds) return this.stop("scroll", formatCount(rounds, "scroll"));
      isNewSinceTurn ||= hasLoaded;
      if (hasMoved || hasLoaded) continue;
      if (!isNewSinceTurn) return;
      isNewSinceTurn = false;
      await this.call("scrollBack");
      await this.look();
    }
    this.stop("scroll", formatCount(MOST_SCREENS, "screen"));
  }

  /** Part of a list is enough only if the crawl file says how much. */
  private stop(action: "click" | "scroll", limit: string): void {
    if (action === "click" ? this.render.maxClicks === undefined : this.render.scroll === true)
      throw new HttpProblem(
        `the page still loads more after ${limit}`,
        "lasting",
        `Say how far to go, as with ${action === "click" ? "maxClicks" : "scroll"}: 500 in render.`,
      );
    this.hasStopped = true;
    this.noteUnfinished(`render stopped after ${limit}`);
  }

  private noteUnfinished(reason: string): void {
    this.notes.push({ kind: "page", subject: `it may have more rows: ${reason}`, example: this.page.url });
  }
}
