// A crawl's page types and login, compiled. The same code finds mistakes for `validate` and does the work in a worker.
import type { Syntax } from "../document/document.ts";
import { Place } from "../schema/place.ts";
import { withDeclaredOrder } from "../values/declared-order.ts";
import { Functions } from "../values/functions.ts";
import type { PageType } from "./follow.ts";
import { compileLogin, type Login } from "./login.ts";
import { compilePageCode } from "./page-code.ts";
import { mapSite, type SiteSpec } from "./page-graph.ts";
import type { PageOptions } from "./page-options.ts";
import { compilePage, declaredSyntax, type Extract, selectedFields } from "./page.ts";
import { compileRender, type Render } from "./render.ts";

export interface SitePage extends PageType {
  extract: Extract;
  syntax: Syntax | undefined;
  /** The fields that a selector reads. */
  selected: string[];
  render: Render | undefined;
  /** Loads the user's code that it runs. */
  loadCode: () => Promise<unknown>;
}

export interface Site {
  spec: SiteSpec;
  pages: Map<string, SitePage>;
  login: Login | undefined;
}

export function placeFromSpec({ locations, name, code, functionNames }: SiteSpec): Place {
  return new Place({
    functions: new Functions(code?.functions, (called) => functionNames.includes(called)),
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
    const type = {
      name,
      shape,
      options: ordered[name] as PageOptions,
      place: root.at("pages", name),
      locale: spec,
      fileRows: spec.fileRows,
      localHelpers: spec.localHelpers,
    };
    const code = type.options.use === undefined ? undefined : compilePageCode(type, shapes, spec.code?.pages[name]);
    pages.set(name, {
      ...type,
      extract: compilePage(type, shapes, code),
      loadCode: () => Promise.all([code?.load(), spec.code?.functions && root.source.functions?.load()]),
      syntax: declaredSyntax(type),
      render: compileRender(type),
      selected: selectedFields(type.options),
    });
  }
  return { spec, pages, login: spec.login && compileLogin(spec.login, root.at("login"), spec) };
}
