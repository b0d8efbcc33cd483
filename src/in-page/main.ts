// The script that runs in each rendered page before the page's own.
import {
  beginAction,
  givesUpOnSpinner,
  noteUnseenWork,
  observe,
  rest,
  shadowRoots,
  sizeOfPage,
  watchActivity,
} from "./activity.ts";
import { API_NAME, type Markup, type PageApi } from "./api.ts";
import { choose, click, fill, target, whenFound } from "./controls.ts";
import { findAll, findIfAble } from "./find.ts";
import { flatCopy, hasShadows } from "./flat-tree.ts";
import { addContentOf, framesWithRows } from "./frames.ts";
import { hasLostRows, keepRows, restoreRows } from "./rows.ts";
import { extentOfBoxes, findBoxes, scroll, scrollBack } from "./scroll.ts";
import { seal, setSeal } from "./seal.ts";

/** Tells our parser that this is a finished tree, in which a link may lie in a link. */
const BUILT = "<!--runcrawl:built-->";

type Callable = (...parameters: unknown[]) => unknown;

/** Calls `after` with the result of each use of a method or a constructor. */
function watchUse(owner: object | undefined, name: string, after: (result: unknown) => void): void {
  const original = owner && (Reflect.get(owner, name) as Callable | undefined);
  if (!owner || !original) return;
  const told = <T>(result: T): T => (after(result), result);
  const handler: ProxyHandler<Callable> = {
    apply: (...call) => told(Reflect.apply(...call)),
    construct: (...call) => told(Reflect.construct(...call) as object),
  };
  Reflect.set(owner, name, new Proxy(original, handler));
}

function noteTrace(): void {
  seal.hasTraces = true;
  noteUnseenWork();
}

function stateOfPage(): string {
  const text = [document.documentElement, ...shadowRoots].map((root) => root.textContent).join("");
  let hash = 0;
  for (let index = 0; index < text.length; index++) hash = (Math.imul(hash, 31) + text.charCodeAt(index)) | 0;
  return `${sizeOfPage().elements} ${hash}`;
}

function read(url: string, each: string[], wanted: string[]): Markup {
  const { baseURI, compatMode } = document;
  let root: Element = document.documentElement;
  const frames = framesWithRows(each, wanted);
  if (hasShadows() || hasLostRows() || frames.length > 0) {
    const copies = new Map<Element, Element>();
    root = flatCopy(root, (original, copy) => copies.set(original, copy));
    restoreRows(copies);
    for (const frame of frames) if (copies.has(frame)) addContentOf(frame, copies.get(frame) as Element);
  }
  // A script or a step may have moved the page to another address, from which its links now lead.
  if (location.href !== url)
    root.querySelector("head")?.prepend(Object.assign(document.createElement("base"), { href: baseURI }));
  const html = (compatMode === "CSS1Compat" ? "<!DOCTYPE html>" : "") + BUILT + root.outerHTML;
  setSeal();
  return { html, hasTraces: seal.hasTraces };
}

const isMissing = (selector: string): boolean =>
  findIfAble(selector)?.every(
    (element) => element.childNodes.length === 0 && !element.matches("img, meta, link, input, a"),
  ) ?? true;

const api: PageApi = {
  async rest(wanted, mostMs) {
    const isQuiet = await rest(() => wanted.length === 0 || wanted.some(isMissing), mostMs);
    return { isQuiet, isLoading: !isQuiet && givesUpOnSpinner(), state: stateOfPage(), extent: extentOfBoxes() };
  },
  waitFor: (selector) => whenFound(() => findAll(selector)[0]),
  begin: beginAction,
  scroll: () => (beginAction(), scroll()),
  scrollBack: () => (beginAction(), scrollBack()),
  keepRows: (...given) => (findBoxes(), keepRows(...given)),
  fill,
  choose,
  click,
  target,
  read,
};

// Nobody is there to answer a dialog, and a service worker would outlive the page.
Object.assign(window, { alert() {}, confirm: () => true, prompt: () => null, print() {}, open: () => null });
Reflect.deleteProperty(Navigator.prototype, "serviceWorker");
if (window === top) {
  watchActivity();
  watchUse(
    Element.prototype,
    "attachShadow",
    (root) => (root as ShadowRoot).mode === "open" && observe(root as ShadowRoot),
  );
  watchUse(IntersectionObserver.prototype, "observe", () =>
    requestAnimationFrame(() => requestAnimationFrame(() => 0)),
  );
  watchUse(window, "requestIdleCallback", noteUnseenWork);
  watchUse(window, "Worker", noteTrace);
  watchUse(window, "SharedWorker", noteTrace);
  watchUse(IDBFactory.prototype, "open", noteTrace);
  watchUse(globalThis.caches, "open", noteTrace);
  watchUse(navigator.storage, "getDirectory", noteTrace);
  Object.defineProperty(window, API_NAME, { get: () => (seal.isSet ? undefined : api) });
}
