// Lets Chromium run a fetched page's scripts, and gives the markup that they build.
import type { BrowserContext, Page } from "playwright-core";
import type { Note } from "../../document/document.ts";
import type { PageOptions, RenderOptions } from "../../extract/page-options.ts";
import { HttpProblem, type HttpRequest, type Reply } from "../../http/messages.ts";
import { messageOf, Problem } from "../../base/problem.ts";
import { formatDuration } from "../../values/units.ts";
import { toList } from "../../values/value.ts";
import { atMost } from "../../base/waiting.ts";
import type { BrowserPolicy, Receipt } from "../task.ts";
import { sharedBrowser } from "./launch.ts";
import { headersForBrowser, Traffic } from "./traffic.ts";

const MOST_REPEATS = 100;
const MOST_TABS = 4;

export interface Rendered {
  html: string;
  /** Where a script sent the browser. The coordinator takes it as a redirect. */
  location?: string | undefined;
  cookies: Receipt["cookies"];
  notes: Note[];
}

async function interact(
  page: Page,
  { waitFor, click, scroll }: RenderOptions,
  traffic: Traffic,
  timeout: number,
): Promise<void> {
  const settle = (): Promise<void> => traffic.quiet(timeout / 3);
  const repeat = async (times: number, act: () => Promise<boolean>): Promise<void> => {
    for (let round = 0; round < times; round++) {
      const before = await page.content();
      if (!(await act())) return;
      await settle();
      if ((await page.content()) === before) return;
    }
  };
  if (waitFor === undefined) await settle();
  else {
    await page.waitForSelector(waitFor, { state: "attached" }).catch(() => {
      throw new HttpProblem(`waitFor: nothing matched ${waitFor} within ${formatDuration(timeout)}`, "transient");
    });
  }
  for (const selector of toList(click)) {
    const target = page.locator(selector).filter({ visible: true }).first();
    await repeat(
      MOST_REPEATS,
      async () => (await target.count()) > 0 && (await target.isEnabled()) && target.click().then(() => true),
    );
  }
  await repeat(scroll === true ? MOST_REPEATS : Number(scroll ?? 0), () =>
    page.evaluate("scrollTo(0, document.documentElement.scrollHeight)").then(() => true),
  );
}

async function changedCookies(
  context: BrowserContext,
  { cookies: before }: BrowserPolicy,
): Promise<Receipt["cookies"]> {
  const fresh = (await context.cookies()).filter(
    (now) => !before.some((old) => old.name === now.name && old.value === now.value),
  );
  return fresh.map(({ name, value, domain, path, secure }) => [
    `https://${domain.replace(/^\./, "")}${path}`,
    `${name}=${value}; Path=${path}${domain.startsWith(".") ? `; Domain=${domain}` : ""}${secure ? "; Secure" : ""}`,
  ]);
}

async function load(
  context: BrowserContext,
  request: HttpRequest,
  reply: Reply,
  html: string,
  options: RenderOptions,
  policy: BrowserPolicy,
): Promise<Rendered> {
  context.setDefaultTimeout(request.timeout);
  await context.addCookies(policy.cookies);
  const traffic = new Traffic(request, policy, context);
  const page = await context.newPage();
  let served = false;
  let leave: (location: string) => void;
  const left = new Promise<string>((resolve) => (leave = resolve));
  await context.routeWebSocket(/./, (socket) => socket.close());
  await context.route(/./, async (route) => {
    const asked = route.request();
    try {
      if (!asked.isNavigationRequest() || asked.frame() !== page.mainFrame()) return await traffic.answer(route);
      if (served) return leave(asked.url());
      served = true;
      await route.fulfill({
        headers: { ...headersForBrowser(reply), "content-type": "text/html; charset=utf-8" },
        body: html,
      });
    } catch {
      // The page was closed while this request was under way.
    }
  });
  const built = (async (): Promise<{ html: string }> => {
    await page.goto(request.url, { waitUntil: "domcontentloaded" });
    await interact(page, options, traffic, request.timeout);
    return { html: await page.content() };
  })();
  const result = await Promise.race([built, left.then((location) => ({ html: "", location }))]);
  return { ...result, notes: traffic.notes, cookies: await changedCookies(context, policy) };
}

async function renderNow(
  request: HttpRequest,
  reply: Reply,
  html: string,
  options: PageOptions["render"],
  policy: BrowserPolicy,
): Promise<Rendered> {
  const browser = await sharedBrowser();
  let context: BrowserContext | undefined;
  // A script that never yields would hold even `page.content()` for ever.
  const steps = typeof options === "object" && (options.click ?? options.scroll) ? 10 : 2;
  const deadline = setTimeout(() => void context?.close(), request.timeout * steps);
  try {
    context = await browser.newContext({
      userAgent: request.headers?.["user-agent"],
      serviceWorkers: "block",
      acceptDownloads: false,
    });
    return await load(context, request, reply, html, typeof options === "object" ? options : {}, policy);
  } catch (error) {
    throw error instanceof Problem
      ? error
      : new HttpProblem(`the browser gave up: ${messageOf(error).split("\n", 1)[0]}`, "transient");
  } finally {
    clearTimeout(deadline);
    await context?.close().catch(() => undefined);
  }
}

const inTurn = atMost(MOST_TABS);

export const render: typeof renderNow = (...page) => inTurn(() => renderNow(...page));
