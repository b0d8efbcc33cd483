// A tab with cookies and storage of its own, which loads page after page.
import type { ProtocolMapping } from "devtools-protocol/types/protocol-mapping.d.ts";
import pageScript from "#page-script";
import { API_NAME, type PageApi } from "../../in-page/api.ts";
import type { DevTools, Listeners } from "./devtools.ts";

type Commands = ProtocolMapping.Commands;

const WINDOW = { width: 1280, height: 720 };

/** The page's own script threw, as it does at a selector that the browser cannot read. */
export class ScriptError extends Error {}

export class Tab {
  readonly frame: string;
  pages = 0;
  userAgent: string | undefined;
  /** Requests of its last page that may yet reach us. */
  lateRequests = new Set<string>();
  private readonly devTools: DevTools;
  private readonly context: string;
  private readonly session: string;
  private closedBecause: string | undefined;

  static async open(devTools: DevTools): Promise<Tab> {
    const { browserContextId } = await devTools.send(undefined, "Target.createBrowserContext", {});
    const { targetId } = await devTools.send(undefined, "Target.createTarget", {
      url: "about:blank",
      browserContextId,
      newWindow: true,
      ...WINDOW,
    });
    const { sessionId } = await devTools.send(undefined, "Target.attachToTarget", { targetId, flatten: true });
    const tab = new Tab(devTools, browserContextId, targetId, sessionId);
    await Promise.all([
      devTools.send(undefined, "Browser.setDownloadBehavior", { behavior: "deny", browserContextId }),
      tab.send("Page.enable"),
      tab.send("Page.addScriptToEvaluateOnNewDocument", { source: pageScript }),
      tab.send("Emulation.setFocusEmulationEnabled", { enabled: true }),
      tab.send("Network.enable", { maxTotalBufferSize: 0, maxResourceBufferSize: 0, maxPostDataSize: 0 }),
      tab.send("Fetch.enable", {}),
    ]);
    return tab;
  }

  private constructor(devTools: DevTools, context: string, frame: string, session: string) {
    this.devTools = devTools;
    this.context = context;
    this.frame = frame;
    this.session = session;
  }

  get isOpen(): boolean {
    return this.closedBecause === undefined && this.devTools.isOpen;
  }

  listen(listeners: Listeners): void {
    this.devTools.listeners.set(this.session, {
      ...listeners,
      "Inspector.targetCrashed": () => this.close("the page crashed it"),
      "Page.javascriptDialogOpening": () => this.tell("Page.handleJavaScriptDialog", { accept: true }),
    });
  }

  send<C extends keyof Commands>(method: C, params?: Commands[C]["paramsType"][0]): Promise<Commands[C]["returnType"]> {
    return this.closedBecause === undefined
      ? this.devTools.send(this.session, method, params)
      : Promise.reject(new Error(this.closedBecause));
  }

  /** For a command that may come too late, such as the answer to a request that the page has dropped. */
  tell<C extends keyof Commands>(method: C, params?: Commands[C]["paramsType"][0]): void {
    this.send(method, params).catch(() => undefined);
  }

  /** Gives nothing while there is no page to answer. */
  async call<N extends keyof PageApi>(
    name: N,
    ...parameters: Parameters<PageApi[N]>
  ): Promise<{ value: Awaited<ReturnType<PageApi[N]>> } | undefined> {
    const expression = `(async (api) => api && { value: await api.${name}(...${JSON.stringify(parameters)}) })(window.${API_NAME})`;
    const { result, exceptionDetails } = await this.send("Runtime.evaluate", {
      expression,
      awaitPromise: true,
      returnByValue: true,
    });
    if (exceptionDetails) throw new ScriptError(exceptionDetails.exception?.description ?? exceptionDetails.text);
    return result.value as { value: Awaited<ReturnType<PageApi[N]>> } | undefined;
  }

  close(reason = "its tab was closed"): void {
    if (this.closedBecause !== undefined) return;
    this.closedBecause = reason;
    this.devTools.forget(this.session, reason);
    this.devTools
      .send(undefined, "Target.disposeBrowserContext", { browserContextId: this.context })
      .catch(() => undefined);
  }
}
