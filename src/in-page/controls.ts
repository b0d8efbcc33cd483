// Works a page's controls, with the events that its frameworks listen for.
import { beginAction, nextChange } from "./activity.ts";
import { findAll } from "./find.ts";

/** The caller asks again, for as long as the page has time. */
const WAIT_MS = 500;
const BUBBLING = { bubbles: true, cancelable: true, composed: true };

export async function whenFound<T>(find: () => T | undefined, use?: (found: T) => void): Promise<boolean> {
  for (const end = performance.now() + WAIT_MS; performance.now() < end; await nextChange(50)) {
    const found = find();
    if (found === undefined) continue;
    if (use) beginAction();
    use?.(found);
    return true;
  }
  return false;
}

function isEnabled(element: Element): boolean {
  return !element.matches(":disabled, [disabled], [aria-disabled=true]");
}

function shown(selector: string): Element[] {
  return findAll(selector).filter((element) => element.checkVisibility({ visibilityProperty: true }));
}

export function target(selector: string): "ready" | "disabled" | "gone" {
  const elements = shown(selector);
  return elements.some(isEnabled) ? "ready" : elements.length > 0 ? "disabled" : "gone";
}

export function click(selector: string): Promise<boolean> {
  // A selector by text also matches all that stands around that text.
  const innermost = (): Element | undefined =>
    shown(selector)
      .filter(isEnabled)
      .find((element, index, all) => !element.contains(all[index + 1] ?? null));
  return whenFound(innermost, (element) => {
    // A page that opens another window would go unread.
    element.closest("a, form")?.removeAttribute("target");
    for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) {
      if (type === "pointerup" && element instanceof HTMLElement) element.focus({ preventScroll: true });
      element.dispatchEvent(
        new PointerEvent(type, { ...BUBBLING, view: window, pointerType: "mouse", isPrimary: true }),
      );
    }
  });
}

/** React hides a control's own setter behind one that would keep the change from it. */
function setValue(control: HTMLElement, value: string): void {
  // The focus stays in a text box, where Enter sends the form.
  if (!(control instanceof HTMLSelectElement)) control.focus();
  if (control.isContentEditable) control.textContent = value;
  else Reflect.set(Object.getPrototypeOf(control) as object, "value", value, control);
  control.dispatchEvent(new InputEvent("input", { ...BUBBLING, data: value, inputType: "insertText" }));
  control.dispatchEvent(new KeyboardEvent("keyup", { ...BUBBLING, key: value.at(-1) }));
  control.dispatchEvent(new Event("change", BUBBLING));
}

export function fill(selector: string, text: string): Promise<boolean> {
  const takesText = (element: Element): element is HTMLElement => element.matches(":read-write, input:enabled");
  return whenFound(
    () => shown(selector).find(takesText),
    (control) => setValue(control, text),
  );
}

/** The `select` may be hidden behind a widget. */
export function choose(selector: string, wanted: string): Promise<boolean> {
  const find = (): HTMLOptionElement | undefined => {
    const options = findAll(selector).flatMap((list) =>
      list instanceof HTMLSelectElement && isEnabled(list) ? [...list.options] : [],
    );
    return options.find(({ value }) => value === wanted) ?? options.find(({ text }) => text === wanted.trim());
  };
  return whenFound(find, (option) => setValue(option.closest("select") as HTMLElement, option.value));
}
