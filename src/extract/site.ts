// A crawl's page types and login, compiled. The same code finds mistakes for `validate` and does the work in a worker.
import { suggest } from "../base/nearest.ts";
import { Place } from "../schema/place.ts";
import type { WebRequest } from "../values/url.ts";
import { withDeclaredOrder } from "../values/declared-order.ts";
import { excerpt } from "../values/value.ts";
import type { Document, Syntax } from "../document/document.ts";
import type { PageType } from "./follow.ts";
import { submitForm } from "../document/form.ts";
import type { LoginOptions, PageOptions } from "./page-options.ts";
import { compilePage, declaredSyntax, type Extract, selectedFields } from "./page.ts";
import { compileSearch } from "../document/selectors/compile.ts";
import { findAll, textOf } from "../document/selectors/match.ts";
import { mapSite, type SiteSpec } from "./page-graph.ts";
import { Element } from "../document/tree/nodes.ts";

/** `unsure`: the page shows neither the mark of a session nor a place for a password. */
export type Session = "in" | "out" | "unsure";

export interface Login {
  sessionOf(page: Document): Session;
  /** The request that the login page's form makes. */
  submit(page: Document): WebRequest;
  /** What the page tells of why a login may fail: the site's own complaint, or a field that its form lacks. */
  clue(page: Document): string | undefined;
}

export interface SitePage extends PageType {
  extract: Extract;
  syntax: Syntax | undefined;
  /** The fields that a selector reads. */
  selected: string[];
}

export interface Site {
  spec: SiteSpec;
  pages: Map<string, SitePage>;
  login: Login | undefined;
}

function asksForPassword(page: Document): boolean {
  return page.named("input").some((element) => element.attribute("type")?.toLowerCase() === "password");
}

function compileLogin(options: LoginOptions, place: Place): Login {
  const check = compileSearch(options.check, place.at("check"));
  const findForm = compileSearch(options.submit ?? "form", place.at("submit"));
  const findComplaint = compileSearch(
    "[role=alert], .error, .errornote, .errorlist, .alert-danger, #login_error",
    place,
  );
  return {
    clue(page) {
      const inputs = page.elements.filter(({ name }) => /^(input|select|textarea|button)$/.test(name));
      const names = new Set(inputs.flatMap((input) => input.attribute("name") ?? []));
      const unknown = asksForPassword(page) ? Object.keys(options.form).find((name) => !names.has(name)) : undefined;
      const complaint = findAll(findComplaint, page.root).map(textOf).find(Boolean);
      const clues = [
        complaint && `The site says: "${excerpt(complaint, 200)}".`,
        unknown && `The form has no field "${unknown}".`,
        unknown && suggest(unknown, names, "fields"),
      ];
      return clues.filter(Boolean).join(" ");
    },
    sessionOf(page) {
      if (check(page.root, (match) => match !== false)) return "in";
      return asksForPassword(page) ? "out" : "unsure";
    },
    submit(page) {
      const form = findAll(findForm, page.root).find((match) => match instanceof Element);
      const request = form && submitForm(form, options.form, page);
      if (!request) throw place.at("submit").problem(`no form matches ${options.submit}`);
      return request;
    },
  };
}

export function placeFromSpec({ locations, name }: SiteSpec): Place {
  return new Place({
    locate: (path) => locations[path.join("/")] ?? name,
    report({ message }) {
      throw new Error(`A checked crawl file did not compile: ${message}`);
    },
  });
}

export function compileSite(spec: SiteSpec, root: Place = placeFromSpec(spec)): Site {
  const ordered = withDeclaredOrder(spec.pages, ["pages"], (path) => spec.locations[path.join("/")] ?? "");
  const shapes = mapSite({ ...spec, pages: ordered });
  const pages: Site["pages"] = new Map();
  for (const [name, shape] of shapes) {
    const type = { name, shape, options: ordered[name] as PageOptions, place: root.at("pages", name), locale: spec };
    pages.set(name, {
      ...type,
      extract: compilePage(type, shapes),
      syntax: declaredSyntax(type),
      selected: selectedFields(type.options),
    });
  }
  return { spec, pages, login: spec.login && compileLogin(spec.login, root.at("login")) };
}
