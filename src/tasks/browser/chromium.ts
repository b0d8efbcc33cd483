// One Chromium process, from its start to the removal of its folder.
import { type ChildProcess, spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Readable, Writable } from "node:stream";
import { MachineProblem } from "../../base/problem.ts";
import { DevTools } from "./devtools.ts";
import { findBrowser } from "./find.ts";

const [STARTING_MS, CLOSING_MS] = [60_000, 2000];
const DISABLED_FEATURES = [
  // With these, each page would get a new frame or a new process.
  "RenderDocument",
  "BackForwardCache",
  "ProactivelySwapBrowsingInstance",
  "IsolateSandboxedIframes",
  "SpareRendererForSitePerProcess",
  "WebUIOmniboxPopup",
  "WebUIOmniboxAimPopup",
  // These would change or hold a navigation.
  "HttpsUpgrades",
  "HttpsFirstBalancedModeAutoEnable",
  "LocalNetworkAccessChecks",
  "PaintHolding",
  // The browser's own calls home.
  "MediaRouter",
  "OptimizationHints",
  "NetworkTimeServiceQuerying",
  "PreconnectToSearch",
  "Translate",
];
const ARGUMENTS = [
  "--headless",
  "--remote-debugging-pipe",
  "--no-startup-window",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-extensions",
  "--disable-breakpad",
  "--disable-dev-shm-usage",
  "--disable-gpu",
  "--password-store=basic",
  "--use-mock-keychain",
  "--mute-audio",
  // No tab is in the background.
  "--disable-background-timer-throttling",
  "--disable-backgrounding-occluded-windows",
  "--disable-renderer-backgrounding",
  "--disable-ipc-flooding-protection",
  // A tab holds one page's cookies at a time, and its frames must make their requests through its session.
  "--disable-site-isolation-trials",
  "--disable-remote-fonts",
  `--disable-features=${DISABLED_FEATURES.join(",")}`,
  // Every request is answered by our own client. These leave the browser no way to the network besides.
  "--host-resolver-rules=MAP * ~NOTFOUND",
  "--no-proxy-server",
  "--disable-quic",
  "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
];

export class Chromium {
  readonly devTools: DevTools;
  private readonly folder = mkdtempSync(join(tmpdir(), "runcrawl-browser-"));
  private readonly child: ChildProcess;
  private readonly ended: Promise<unknown>;
  private lastWords = "";

  static async start(): Promise<Chromium> {
    const path = findBrowser();
    // Chromium has no sandbox for root.
    const hasSandbox = process.getuid?.() !== 0 && !process.env.RUNCRAWL_NO_SANDBOX;
    const chromium = new Chromium(path, hasSandbox ? [] : ["--no-sandbox"]);
    const deadline = setTimeout(chromium.kill, STARTING_MS);
    const hasStarted = await chromium.devTools.send(undefined, "Browser.getVersion").catch(() => false);
    clearTimeout(deadline);
    if (hasStarted) return chromium;
    await chromium.close();
    const reason = chromium.lastWords.trim().split("\n").at(-1);
    throw new MachineProblem(
      `Cannot start ${path}${reason ? `: ${reason}` : "."}`,
      hasSandbox ? "If its sandbox cannot start here, as in many containers, set RUNCRAWL_NO_SANDBOX=1." : undefined,
    );
  }

  private constructor(path: string, extra: string[]) {
    const { folder } = this;
    this.child = spawn(path, [...ARGUMENTS, ...extra, `--user-data-dir=${folder}`], {
      stdio: ["ignore", "ignore", "pipe", "pipe", "pipe"],
      env: { ...process.env, TMPDIR: folder, XDG_CONFIG_HOME: folder, XDG_CACHE_HOME: folder },
      // In a group of its own, it does not get the terminal's Ctrl-C, and can be killed whole.
      detached: process.platform !== "win32",
    });
    const [, , errors, output, input] = this.child.stdio as [null, null, Readable, Writable, Readable];
    errors.on("data", (text: Buffer) => (this.lastWords = String(text)));
    this.ended = new Promise((resolve) =>
      this.child.on("exit", resolve).on("error", (error) => resolve((this.lastWords = error.message))),
    );
    this.devTools = new DevTools(output, input);
    process.on("exit", this.remove);
  }

  async close(): Promise<void> {
    const timer = setTimeout(this.kill, CLOSING_MS);
    this.devTools.send(undefined, "Browser.close").catch(() => undefined);
    await this.ended;
    clearTimeout(timer);
    this.remove();
  }

  private readonly kill = (): void => {
    const { pid } = this.child;
    try {
      if (process.platform === "win32") this.child.kill();
      else if (pid !== undefined) process.kill(-pid, "SIGKILL");
    } catch {
      // It has ended by itself.
    }
  };

  private readonly remove = (): void => {
    process.off("exit", this.remove);
    this.kill();
    try {
      rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
    } catch {
      // On Windows, its last processes may still hold a file.
    }
  };
}
