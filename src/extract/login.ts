// Reads the pages of a login: its form, its token, and whether it has worked.
import { suggest } from "../base/nearest.ts";
import type { Document, Locale } from "../document/document.ts";
import { submitForm } from "../document/form.ts";
import { compileSearch, languageOf } from "../document/selectors/compile.ts";
import { findAll, textOf } from "../document/selectors/match.ts";
import { Element } from "../document/tree/nodes.ts";
import type { Place } from "../schema/place.ts";
import type { WebRequest } from "../values/url.ts";
import { excerpt, toList, toText } from "../values/value.ts";
import { compileField, fieldOptionsOf } from "./fields.ts";
import type { LoginOptions } from "./page-options.ts";

/** `unsure`: the page shows neither the mark of a session nor a place for a password. */
export type Session = "in" | "out" | "unsure";

export interface Login {
  /** Its replies are read as JSON, whatever the server calls them. */
  wantsJson: boolean;
  tokenIn(page: Document): Promise<string | undefined>;
  sessionOf(page: Document): Session;
  /** The request that the login page's form makes. */
  submit(page: Document): WebRequest;
  /** What the page tells of why a login may fail: the site's own complaint, or a field that its form lacks. */
  clue(page: Document): string | undefined;
}

function asksForPassword(page: Document): boolean {
  return page.named("input").some((element) => element.attribute("type")?.toLowerCase() === "password");
}

export function compileLogin(options: LoginOptions, place: Place, locale: Locale): Login {
  const { form: given = {}, token } = options;
  const check = options.check === undefined ? undefined : compileSearch(options.check, place.at("check"));
  const readToken =
    token === undefined ? undefined : compileField("token", token, place.at("token"), { fields: new Set() }, locale);
  const selectors = [options.check, ...toList(fieldOptionsOf(token ?? {}).select)].filter((one) => one !== undefined);
  const findForm = compileSearch(options.submit ?? "form", place.at("submit"));
  const findComplaint = compileSearch(
    "[role=alert], .error, .errornote, .errorlist, .alert-danger, #login_error",
    place,
  );
  return {
    wantsJson: selectors.length > 0 && selectors.every((one) => languageOf(one) === "jsonpath"),
    async tokenIn(page) {
      const value = await readToken?.({ scope: page.root, page, item: {}, found: false });
      return (typeof value !== "object" && toText(value)) || undefined;
    },
    clue(page) {
      const inputs = page.elements.filter(({ name }) => /^(input|select|textarea|button)$/.test(name));
      const names = new Set(inputs.flatMap((input) => input.attribute("name") ?? []));
      const unknown = asksForPassword(page) ? Object.keys(given).find((name) => !names.has(name)) : undefined;
      const complaint = findAll(findComplaint, page.root).map(textOf).find(Boolean);
      const clues = [
        complaint && `The site says: "${excerpt(complaint, 200)}".`,
        unknown && `The form has no field "${unknown}".`,
        unknown && suggest(unknown, names, "fields"),
      ];
      return clues.filter(Boolean).join(" ");
    },
    sessionOf(page) {
      if (check?.(page.root, (match) => match !== false)) return "in";
      return asksForPassword(page) ? "out" : "unsure";
    },
    submit(page) {
      const form = findAll(findForm, page.root).find((match) => match instanceof Element);
      const request = form && submitForm(form, given, page);
      if (!request) throw place.at("submit").problem(`no form matches ${options.submit}`);
      return request;
    },
  };
}
