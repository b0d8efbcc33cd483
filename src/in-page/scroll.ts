// Scrolls as a reader does: by less than a screen, in whichever boxes scroll.
import { shadowRoots, sizeOfPage } from "./activity.ts";

const STEP = 0.8;

interface Place {
  /** Where we put it. */
  top: number;
  /** Where it was when it last grew. */
  grewAt: number;
  height: number;
}

const places = new Map<Element, Place>();
let searchedAt = -1;

export function findBoxes(): void {
  const { elements } = sizeOfPage();
  if (elements === searchedAt) return;
  searchedAt = elements;
  const scrolls = (box: Element): boolean =>
    box.scrollHeight > box.clientHeight + 1 &&
    box.clientHeight > 0 &&
    /auto|scroll/.test(getComputedStyle(box).overflowY);
  const inner = [document, ...shadowRoots].flatMap((root) => [...root.querySelectorAll("*")].filter(scrolls));
  for (const box of [document.scrollingElement ?? document.documentElement, ...inner])
    if (!places.has(box)) places.set(box, { top: 0, grewAt: 0, height: box.scrollHeight });
}

function move(box: Element, place: Place, top: number): void {
  box.scrollTo({ top, behavior: "instant" });
  place.top = box.scrollTop;
}

function step(box: Element, place: Place): boolean {
  // The browser follows a footer that new rows push down, which would pass over those rows.
  const from = Math.min(box.scrollTop, place.top);
  if (box.scrollHeight !== place.height) Object.assign(place, { height: box.scrollHeight, grewAt: from });
  move(box, place, from + STEP * Math.min(box.clientHeight, innerHeight));
  return place.top > from;
}

export function scroll(): boolean {
  findBoxes();
  const hasMoved = [...places].filter(([box, place]) => box.isConnected && step(box, place)).length > 0;
  // A page too short to scroll may still wait for a reader to try.
  if (!hasMoved)
    for (const box of places.keys()) {
      box.dispatchEvent(new WheelEvent("wheel", { deltaY: innerHeight, bubbles: true }));
      if (box === document.scrollingElement) document.dispatchEvent(new Event("scroll", { bubbles: true }));
      else box.dispatchEvent(new Event("scroll"));
    }
  return hasMoved;
}

export function scrollBack(): void {
  findBoxes();
  for (const [box, place] of places) move(box, place, place.grewAt - 2 * Math.min(box.clientHeight, innerHeight));
}

/** Nothing until the page is clicked or scrolled, since measuring it costs a layout. */
export function extentOfBoxes(): number {
  return [...places.keys()].reduce((sum, box) => sum + box.scrollHeight, 0);
}
