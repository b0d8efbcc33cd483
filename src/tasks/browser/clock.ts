// A page's own time. It stands still while the page waits for the site, since `delay` may make that long.
import { Condition } from "../../base/waiting.ts";

const TICK_MS = 50;

export class Clock {
  now = 0;
  private readonly timer: NodeJS.Timeout;
  private readonly ticked = new Condition();
  private unansweredSince: number | undefined;

  /** `onHang` is called when the browser has not answered for `timeout`. */
  constructor(isStopped: () => boolean, timeout: number, onHang: () => void) {
    this.timer = setInterval(() => {
      if (!isStopped()) this.now += TICK_MS;
      if (this.now - (this.unansweredSince ?? Infinity) > timeout) onHang();
      this.ticked.notify();
    }, TICK_MS);
  }

  nextTick(): Promise<void> {
    return this.ticked.wait();
  }

  watch<T>(call: Promise<T>): Promise<T> {
    this.unansweredSince = this.now;
    return call.finally(() => (this.unansweredSince = undefined));
  }

  stop(): void {
    clearInterval(this.timer);
  }
}
