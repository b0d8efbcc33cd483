// The tabs of one browser, which every crawl in this process shares.
import { availableParallelism } from "node:os";
import { atMost } from "../../base/waiting.ts";
import { Chromium } from "./chromium.ts";
import { Tab } from "./tab.ts";

const MOST_TABS = Math.min(Math.max(availableParallelism(), 4), 16);
/** A tab's process grows with each page. */
const PAGES_A_TAB = 60;

const inTurn = atMost(MOST_TABS);
let running: Promise<Chromium> | undefined;
let idle: Tab[] = [];
let users = 0;

async function liveBrowser(): Promise<Chromium> {
  const starting = (running ??= Chromium.start());
  const chromium = await starting;
  if (chromium.devTools.isOpen) return chromium;
  if (running === starting) running = chromium.close().then(() => Chromium.start());
  return running;
}

export class Tabs {
  private readonly inUse = new Set<Tab>();
  private isClosed = false;

  constructor() {
    users++;
  }

  /** `work` closes the tab if it is not fit for another page. */
  use<T>(work: (tab: Tab) => Promise<T>): Promise<T> {
    return inTurn(async () => {
      if (this.isClosed) throw new Error("the run was stopped");
      idle = idle.filter(({ isOpen }) => isOpen);
      const tab = idle.pop() ?? (await Tab.open((await liveBrowser()).devTools));
      this.inUse.add(tab);
      try {
        return await work(tab);
      } finally {
        this.inUse.delete(tab);
        if (++tab.pages >= PAGES_A_TAB) tab.close();
        idle.push(tab);
      }
    });
  }

  async close(): Promise<void> {
    if (this.isClosed) return;
    this.isClosed = true;
    for (const tab of this.inUse) tab.close();
    if (--users > 0) return;
    const last = running;
    running = undefined;
    idle = [];
    await last?.then(
      (chromium) => chromium.close(),
      () => undefined,
    );
  }
}
