// What a browser would send for a form.
import { normalizeEncoding } from "@exodus/bytes/encoding.js";
import { encodeForm, resolveUrl, type WebRequest } from "../values/url.ts";
import { type Item, toList, toText } from "../values/value.ts";
import type { Document } from "./document.ts";
import { type Element, inside } from "./tree/nodes.ts";
import { collapse, textContent } from "./tree/text.ts";

type Pair = [name: string, value: string];

export const FORM_TYPE = "application/x-www-form-urlencoded";
const BOUNDARY = "----runcrawl7MA4YWxkTrZu0gW9f3c1";

export function formPairs(form: Item): Pair[] {
  return Object.entries(form).flatMap(([name, value]) => toList(value).map((member): Pair => [name, toText(member)]));
}

function closest(element: Element | null, test: (element: Element) => boolean): Element | null {
  let outer = element;
  while (outer && !test(outer)) outer = outer.parent;
  return outer;
}

function typeOf(control: Element): string {
  return control.attribute("type")?.toLowerCase() ?? (control.name === "button" ? "submit" : "text");
}

function isSubmitButton(control: Element): boolean {
  return (control.name === "input" || control.name === "button") && ["submit", "image"].includes(typeOf(control));
}

function controlsOf(form: Element): Element[] {
  const { elements } = form.tree;
  // A form that stands directly in a table is left empty by the parser, but owns the controls after it.
  const table = /^(table|tbody|thead|tfoot|tr)$/.test(form.parent?.name ?? "")
    ? closest(form, ({ name }) => name === "table")
    : null;
  const nextForm = elements.find((element) => element.index > form.index && element.name === "form");
  const end = table ? Math.min(table.end, nextForm?.index ?? Infinity) : form.end;
  return elements.filter((element) => {
    if (!["input", "button", "select", "textarea"].includes(element.name)) return false;
    if (
      closest(
        element,
        (outer) => (outer === element || outer.name === "fieldset") && outer.attribute("disabled") !== undefined,
      )
    )
      return false;
    const owner = element.attribute("form");
    return owner === undefined ? element.index > form.index && element.index < end : owner === form.attribute("id");
  });
}

function valuesOf(control: Element): string[] {
  if (control.name === "textarea") return [textContent(control)];
  if (control.name === "select") {
    const options = inside(control).filter((option) => option.name === "option");
    const enabled = (option: Element): boolean => option.attribute("disabled") === undefined;
    let chosen = options.filter((option) => option.attribute("selected") !== undefined);
    if (control.attribute("multiple") === undefined) chosen = toList(chosen.at(-1) ?? options.find(enabled));
    return chosen.filter(enabled).map((option) => option.attribute("value") ?? collapse(textContent(option)));
  }
  const type = typeOf(control);
  if (type === "checkbox" || type === "radio")
    return control.attribute("checked") === undefined ? [] : [control.attribute("value") ?? "on"];
  return type === "file" ? [""] : type === "button" || type === "reset" ? [] : [control.attribute("value") ?? ""];
}

function entriesOf(controls: Element[], button: Element | undefined, given: Item): Pair[] {
  const waiting = new Map(Object.entries(given));
  const pairs = controls.flatMap((control): Pair[] => {
    const name = control.attribute("name") ?? "";
    if (control === button && typeOf(control) === "image")
      return ["x", "y"].map((axis) => [name ? `${name}.${axis}` : axis, "0"]);
    if (name === "" || (isSubmitButton(control) && control !== button)) return [];
    if (!Object.hasOwn(given, name)) return valuesOf(control).map((value) => [name, value]);
    return waiting.delete(name) ? formPairs({ [name]: given[name] ?? null }) : [];
  });
  return [...pairs, ...formPairs(Object.fromEntries(waiting))].map(([name, value]) => [
    name,
    value.replaceAll(/\r\n?|\n/g, "\r\n"),
  ]);
}

/** A file input with no file chosen is still a file, with no name. */
function multipart(pairs: Pair[], controls: Element[]): string {
  const files = new Set(
    controls.filter((control) => typeOf(control) === "file").map((input) => input.attribute("name")),
  );
  const parts = pairs.map(([name, value]) => {
    const quoted = name.replaceAll(/["\r\n]/g, encodeURIComponent);
    const file = files.has(name) && value === "" ? '; filename=""\r\nContent-Type: application/octet-stream' : "";
    return `--${BOUNDARY}\r\nContent-Disposition: form-data; name="${quoted}"${file}\r\n\r\n${value.replaceAll(BOUNDARY, "")}\r\n`;
  });
  return `${parts.join("")}--${BOUNDARY}--\r\n`;
}

/** `selected` is a form, or something in one. Gives nothing if it is neither. */
export function submitForm(selected: Element, given: Item, page: Document): WebRequest | undefined {
  const form = closest(selected, ({ name }) => name === "form");
  if (!form) return undefined;
  const controls = controlsOf(form);
  const buttons = controls.filter(isSubmitButton);
  const named = buttons.find((button) => Object.hasOwn(given, button.attribute("name") ?? ""));
  // ASP.NET's postback is sent by a script, with no button pressed.
  const button = buttons.includes(selected) ? selected : (named ?? (given.__EVENTTARGET ? undefined : buttons[0]));
  const setting = (name: string): string => button?.attribute(`form${name}`) ?? form.attribute(name) ?? "";
  const action = setting("action") ? page.resolve(setting("action")) : resolveUrl(page.facts.url, undefined);
  if (!action) return undefined;
  const pairs = entriesOf(controls, button, given);
  const encoding = normalizeEncoding(form.attribute("accept-charset")?.split(/[\s,]+/)[0] ?? "") ?? page.encoding;
  if (setting("method").toLowerCase() !== "post")
    return { url: `${action.href.replace(/[?#].*/, "")}?${encodeForm(pairs, encoding)}` };
  const isMultipart = setting("enctype").toLowerCase() === "multipart/form-data";
  return {
    url: action.href,
    method: "POST",
    headers: {
      "content-type": isMultipart ? `multipart/form-data; boundary=${BOUNDARY}` : FORM_TYPE,
      origin: new URL(page.facts.url).origin,
    },
    body: isMultipart ? multipart(pairs, controls) : encodeForm(pairs, encoding),
  };
}
