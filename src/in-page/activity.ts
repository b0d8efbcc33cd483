// Whether the page has work ahead of it. Its timers and frames say so, which is quicker and surer than a fixed wait.
import { seal } from "./seal.ts";

/** A longer timer is taken to be no part of building the page, unless the page shows that it is loading. */
const [LONGEST_TIMER_MS, LONGEST_WAIT_MS] = [2000, 5000];
const SPINNERS = [
  "[aria-busy=true]",
  "[role=progressbar]:not([aria-valuenow])",
  ...["spinner", "loading", "skeleton"].map((word) => `[class*=${word} i]`),
].join();
/** How long a page must not have grown, while something ticks in it or it lacks what the crawl reads. */
const [TICKING_MS, LACKING_MS] = [300, 500];
const LOOK_MS = 10;

const native = {
  setTimeout: window.setTimeout.bind(window),
  setInterval: window.setInterval.bind(window),
  clearTimeout: window.clearTimeout.bind(window),
  requestAnimationFrame: window.requestAnimationFrame.bind(window),
  cancelAnimationFrame: window.cancelAnimationFrame.bind(window),
  now: performance.now.bind(performance),
};

/** Timers are alike if they have the same delay and code, as the ticks of a clock have. */
const timers = new Map<number, { likeness: string; delay: number }>();
const frames = new Set<number>();
/** The kinds of timer that have fired since the page last grew, and those that were running before our last action. */
const [fruitless, background] = [new Set<string>(), new Set<string>()];
const FRAME = "frame";
let hasUnseenWork = false;
let hasActed = false;
let largest = { elements: 0, text: 0 };
let lastGrowth = 0;
let lastFired = -Infinity;
let changes = 0;
let onChange: (() => void) | undefined;

const observer = new MutationObserver(() => {
  changes++;
  onChange?.();
});
export const shadowRoots: ShadowRoot[] = [];

export function observe(root: Document | ShadowRoot): void {
  if (root instanceof ShadowRoot) shadowRoots.push(root);
  observer.observe(root, { childList: true, characterData: true, attributes: true, subtree: true });
}

function tracked(start: typeof native.setTimeout, repeats: boolean): typeof window.setTimeout {
  return (handler, delay = 0, ...values: unknown[]) => {
    if (delay > LONGEST_TIMER_MS && typeof handler !== "function") return start(handler, delay);
    const likeness = `${delay} ${String(handler).slice(0, 200)}`;
    const id = start(() => {
      if (!repeats) timers.delete(id);
      if (seal.isSet) return;
      noteGrowth();
      fruitless.add(likeness);
      if (delay >= TICKING_MS && !background.has(likeness)) lastFired = native.now();
      if (typeof handler === "function") Reflect.apply(handler, window, values);
      else start(handler);
    }, delay);
    if (delay <= LONGEST_WAIT_MS) timers.set(id, { likeness, delay });
    return id;
  };
}

export function watchActivity(): void {
  observe(document);
  window.setTimeout = tracked(native.setTimeout, false);
  window.setInterval = tracked(native.setInterval, true);
  window.clearTimeout = window.clearInterval = (id = 0) => {
    timers.delete(id);
    native.clearTimeout(id);
  };
  window.requestAnimationFrame = (callback) => {
    const id = native.requestAnimationFrame((time) => frames.delete(id) && !seal.isSet && callback(time));
    frames.add(id);
    return id;
  };
  window.cancelAnimationFrame = (id) => void (frames.delete(id) && native.cancelAnimationFrame(id));
}

/** The page waits for something that has no timer, such as a worker or a database. */
export function noteUnseenWork(): void {
  hasUnseenWork = true;
}

export function sizeOfPage(): typeof largest {
  const roots = [document.documentElement, ...shadowRoots.filter((root) => root.isConnected)];
  return {
    elements: roots.reduce((sum, root) => sum + root.querySelectorAll("*").length, 0),
    text: roots.reduce((sum, root) => sum + root.textContent.length, 0),
  };
}

let measuredAt = -1;

function noteGrowth(): void {
  if (measuredAt === changes || !document.body) return;
  measuredAt = changes;
  const { elements, text } = sizeOfPage();
  if (elements <= largest.elements && text <= largest.text) return;
  largest = { elements: Math.max(elements, largest.elements), text: Math.max(text, largest.text) };
  lastGrowth = native.now();
  fruitless.clear();
}

/** From now on, only what this action sets going is waited for. */
export function beginAction(): void {
  for (const { likeness } of timers.values()) background.add(likeness);
  if (frames.size > 0) background.add(FRAME);
  fruitless.clear();
  hasUnseenWork = false;
  hasActed = true;
  lastFired = -Infinity;
}

export function pause(ms: number): Promise<void> {
  return new Promise((resolve) => native.setTimeout(resolve, ms));
}

/** Resolves at the page's next change, or after `ms`. */
export function nextChange(ms: number): Promise<void> {
  return Promise.race([pause(ms), new Promise<void>((resolve) => (onChange = resolve))]);
}

/** Observers of size and position are told after a frame. */
function nextFrame(): Promise<unknown> {
  return Promise.race([pause(250), new Promise((resolve) => native.requestAnimationFrame(resolve))]);
}

/** Runs after every task that the page has queued, and those that they queue. */
function queueEmpty(): Promise<void> {
  return scheduler.postTask(() => undefined, { priority: "background" });
}

/** Those that have been in view, and those that were waited for in vain. */
const [seenSpinners, lastingSpinners] = [new WeakSet<Element>(), new WeakSet<Element>()];

/** One that holds much, or a picture, is a box that has kept such a class. */
function spinnersShown(): Element[] {
  return [...document.querySelectorAll(SPINNERS)].filter(
    (element) =>
      !lastingSpinners.has(element) &&
      element.textContent.trim().length < 40 &&
      !element.matches("img, :has(img, picture)") &&
      element.checkVisibility({ visibilityProperty: true, opacityProperty: true }) &&
      (hasActed || seenSpinners.has(element) || element.getBoundingClientRect().top < innerHeight) &&
      seenSpinners.add(element) &&
      element.getBoundingClientRect().height > 0,
  );
}

/** Gives whether there was one. It is not waited for again. */
export function givesUpOnSpinner(): boolean {
  const spinners = spinnersShown();
  for (const spinner of spinners) lastingSpinners.add(spinner);
  return spinners.length > 0;
}

function quietNeeded(isLacking: () => boolean): number {
  const all = [...timers.values()].filter(({ likeness }) => !background.has(likeness));
  // Between its timers, a page that polls waits for a request that nobody else waits for.
  const mayGoOn = all.length > 0 || native.now() - lastFired < LONGEST_TIMER_MS;
  if (mayGoOn && spinnersShown().length > 0) return Infinity;
  const own = all.filter(({ delay }) => delay <= LONGEST_TIMER_MS);
  if (document.readyState === "loading" || own.some(({ likeness }) => !fruitless.has(likeness))) return Infinity;
  if (!hasActed && isLacking()) return LACKING_MS;
  const isTicking = own.some(({ delay }) => delay < TICKING_MS) || (frames.size > 0 && !background.has(FRAME));
  return isTicking || hasUnseenWork ? TICKING_MS : 0;
}

/** Gives false if the page is still busy after `mostMs`. */
export async function rest(isLacking: () => boolean, mostMs: number): Promise<boolean> {
  const began = native.now();
  if (hasActed) await nextFrame().then(nextFrame);
  for (; native.now() - began < mostMs; await pause(LOOK_MS)) {
    await Promise.race([queueEmpty(), pause(TICKING_MS)]);
    noteGrowth();
    if (native.now() - Math.max(began, lastGrowth) >= quietNeeded(isLacking)) return true;
  }
  return false;
}
