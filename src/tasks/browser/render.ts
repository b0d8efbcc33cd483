// Lets Chromium run a fetched page's scripts, and gives what they build.
import type { Protocol } from "devtools-protocol";
import { messageOf, Problem } from "../../base/problem.ts";
import { decode } from "../../document/encoding.ts";
import type { Render, Step } from "../../extract/render.ts";
import { compileSite, type Site } from "../../extract/site.ts";
import type { SiteSpec } from "../../extract/page-graph.ts";
import { headerOf, HttpProblem, type HttpRequest } from "../../http/messages.ts";
import { resultOfError } from "../attempt.ts";
import { factsOf } from "../page-task.ts";
import type { Ask, BrowserJob, Built, DataReply, Outcome, PageJob, Receipt } from "../task.ts";
import { Reader } from "./reader.ts";
import type { Tab } from "./tab.ts";
import { Tabs } from "./tabs.ts";
import { Traffic, type TrafficParts } from "./traffic.ts";

export type Rendered = Outcome | ({ kind: "built"; built: Built } & Receipt);

/** Those that the page's scripts have set. The coordinator knows the rest. */
function newCookies(
  now: Protocol.Network.Cookie[],
  { cookies: given }: BrowserJob,
  lines: string[],
): Receipt["cookies"] {
  const known = new Set([
    ...given.map(({ name, value }) => `${name}=${value}`),
    ...lines.map((line) => line.split(";", 1)[0]?.trim()),
  ]);
  return now
    .filter(({ name, value, httpOnly }) => !httpOnly && !known.has(`${name}=${value}`))
    .map(({ name, value, domain, path, secure, expires }) => [
      `https://${domain.replace(/^\./, "")}${path}`,
      `${name}=${value}; Path=${path}${domain.startsWith(".") ? `; Domain=${domain}` : ""}${secure ? "; Secure" : ""}${expires > 0 ? `; Expires=${new Date(expires * 1000).toUTCString()}` : ""}`,
    ]);
}

/** A reply that is not JSON is there as text. */
function listOf(replies: DataReply[]): string {
  const asJson = ({ text }: DataReply): string => {
    try {
      JSON.parse(text);
      return text;
    } catch {
      if (/^\s*[[{]/.test(text))
        throw new HttpProblem("capture: a reply is JSON that is broken or cut short", "transient");
      return JSON.stringify(text);
    }
  };
  return `[${replies.map(asJson).join(",")}]`;
}

export class Renderer {
  private readonly site: Site;
  private readonly tabs = new Tabs();

  constructor(spec: SiteSpec) {
    this.site = compileSite(spec);
  }

  /** Never throws. */
  async render(request: HttpRequest, job: PageJob, browser: BrowserJob, ask: Ask): Promise<Rendered> {
    const type = this.site.pages.get(job.type);
    try {
      if (!type?.render) return { kind: "skipped", reason: `the page type ${job.type} is gone` };
      const { render } = type;
      if (job.hasCode) await type.loadCode();
      const steps = await render.stepsFor(job.carry ?? {}, factsOf(this.site.spec.name, request.url, 200, job));
      return await this.tabs.use((tab) => this.renderIn(tab, { request, job, browser, ask, render, steps }));
    } catch (error) {
      return resultOf(error);
    }
  }

  close(): Promise<void> {
    return this.tabs.close();
  }

  private async renderIn(tab: Tab, page: PageToRender): Promise<Rendered> {
    const { request, job, browser, ask, render, steps } = page;
    const { "set-cookie": _, ...headers } = job.reply?.headers ?? {};
    const content = Buffer.from(job.reply?.body ?? "", "base64");
    const text = decode({
      content,
      contentType: headerOf({ status: 200, headers }, "content-type") ?? "",
      forcedEncoding: job.encoding,
    });
    const document = {
      status: 200,
      headers: { ...headers, "content-type": "text/html; charset=utf-8", "content-disposition": undefined },
      body: Buffer.from(text).toString("base64"),
    };
    let end: TrafficParts["end"] = () => undefined;
    const ended = new Promise<Rendered>((resolve) => (end = resolve));
    const isLoggedIn = this.site.login !== undefined;
    const traffic = new Traffic({
      tab,
      page: request,
      document,
      render,
      ask,
      isLoggedIn,
      keepsTab: browser.keepsTab === true,
      name: [request.url, request.body ?? [], steps.map((step) => step.text)].flat().join(" "),
      keepsData: browser.inspects === true,
      end,
    });
    const reader = new Reader(tab, traffic, render, request);
    let screenshot: string | undefined;
    const photograph = async (): Promise<void> => {
      if (browser.inspects)
        screenshot ??= (await reader.clock.watch(tab.send("Page.captureScreenshot", { captureBeyondViewport: true })))
          .data;
    };
    let isClean = false;
    const build = async (): Promise<Rendered> => {
      await reader.clock.watch(load(tab, request, browser));
      await reader.perform(steps);
      await photograph();
      const { html, hasTraces } = await reader.call("read", request.url, render.each, render.wanted);
      isClean = !hasTraces && !traffic.hasFrames && traffic.navigations === 0;
      const captured = render.captures && listOf(traffic.captured);
      const notes = [...traffic.notes, ...reader.notes];
      return {
        kind: "built",
        built: { content: captured ?? html, isJson: captured !== undefined, notes, isPartial: reader.notes.length > 0 },
      };
    };
    const result = await Promise.race([build().catch(resultOf), ended]);
    traffic.close();
    if (result.kind === "failure") await photograph().catch(() => undefined);
    const cookies = await reader.clock.watch(takeCookies(tab)).catch(() => undefined);
    reader.clock.stop();
    if (!isClean || !cookies) tab.close();
    const inspection = browser.inspects && {
      screenshot,
      plain: text,
      data: traffic.data.flatMap((reply) => reply ?? []),
    };
    return { ...result, cookies: newCookies(cookies ?? [], browser, traffic.cookiesSet), inspection };
  }
}

interface PageToRender {
  request: HttpRequest;
  job: PageJob;
  browser: BrowserJob;
  ask: Ask;
  render: Render;
  steps: Step[];
}

function resultOf(error: unknown): Outcome {
  return resultOfError(
    error instanceof Problem
      ? error
      : new HttpProblem(`the browser gave up: ${messageOf(error).split("\n", 1)[0]}`, "transient"),
  );
}

async function load(tab: Tab, { url, headers }: HttpRequest, { cookies }: BrowserJob): Promise<void> {
  const userAgent = headers?.["user-agent"] ?? "";
  if (userAgent !== tab.userAgent)
    await tab.send("Emulation.setUserAgentOverride", { userAgent: (tab.userAgent = userAgent) });
  // One that the browser refuses is still sent, by the coordinator.
  await Promise.all(cookies.map((cookie) => tab.send("Network.setCookie", { ...cookie, url }).catch(() => undefined)));
  // Otherwise an address that differs only after its # would not be loaded anew.
  if (url.includes("#") && tab.pages > 0) await tab.send("Page.navigate", { url: "about:blank" });
  const { errorText } = await tab.send("Page.navigate", { url, referrer: headers?.referer });
  if (errorText) throw new Error(errorText);
}

async function takeCookies(tab: Tab): Promise<Protocol.Network.Cookie[]> {
  const { cookies } = await tab.send("Network.getAllCookies");
  if (cookies.length > 0) await tab.send("Network.clearBrowserCookies");
  return cookies;
}
