// Finds Chromium and starts it, once for a thread.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { Browser, BrowserType } from "playwright-core";
import { importOptional } from "../../base/lazy.ts";
import { MachineProblem, messageOf } from "../../base/problem.ts";

const COMMANDS = [
  "chromium",
  "chromium-browser",
  "google-chrome",
  "google-chrome-stable",
  "chrome",
  "microsoft-edge",
  "chrome.exe",
  "msedge.exe",
];
const USUAL_PLACES = [
  "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
  "/Applications/Chromium.app/Contents/MacOS/Chromium",
  join(process.env.PROGRAMFILES ?? "", "Google", "Chrome", "Application", "chrome.exe"),
  join(process.env["PROGRAMFILES(X86)"] ?? "", "Microsoft", "Edge", "Application", "msedge.exe"),
];
const DISABLED_FEATURES = [
  // Each page has a window of its own, and these would start more processes for it than the page needs.
  "SpareRendererForSitePerProcess",
  "WebUIOmniboxPopup",
  "WebUIOmniboxAimPopup",
  // This list replaces Playwright's, which keeps a navigation as it was asked for with these.
  "HttpsUpgrades",
  "HttpsFirstBalancedModeAutoEnable",
  "AvoidUnnecessaryBeforeUnloadCheckSync",
  "AvoidCorsURLLoaderRestartOnRedirect",
  "DestroyProfileOnBrowserClose",
  "PaintHolding",
  "ThirdPartyStoragePartitioning",
  // And the browser's own calls home with these.
  "MediaRouter",
  "OptimizationHints",
  "NetworkTimeServiceQuerying",
  "PreconnectToSearch",
  "LensOverlay",
  "AimEnabled",
  "Translate",
];
// Every request is answered by our own client. These leave the browser no way to the network besides.
const ARGUMENTS = [
  "--host-resolver-rules=MAP * ~NOTFOUND",
  "--no-proxy-server",
  "--disable-quic",
  "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
];

export async function findBrowser(): Promise<{ chromium: BrowserType; executablePath: string }> {
  const { chromium } = await importOptional("playwright-core", "render", () => import("playwright-core"));
  const chosen = process.env.RUNCRAWL_BROWSER;
  const folders = process.env.PATH?.split(delimiter) ?? [];
  const candidates = chosen
    ? [chosen]
    : [
        ...COMMANDS.flatMap((name) => folders.map((folder) => join(folder, name))),
        chromium.executablePath(),
        ...USUAL_PLACES,
      ];
  const executablePath = candidates.find((path) => existsSync(path));
  if (executablePath !== undefined) return { chromium, executablePath };
  throw new MachineProblem(
    chosen
      ? `RUNCRAWL_BROWSER names ${chosen}, which does not exist.`
      : "render needs Chromium or Chrome, and none was found.",
    "Install one with: npx playwright-core install chromium (or: apt install chromium). RUNCRAWL_BROWSER names one that is not on PATH.",
  );
}

let running: Promise<Browser> | undefined;

async function launch(): Promise<Browser> {
  const { chromium, executablePath } = await findBrowser();
  const start = (chromiumSandbox: boolean): Promise<Browser> =>
    chromium.launch({
      executablePath,
      args: [...ARGUMENTS, `--disable-features=${DISABLED_FEATURES.join(",")}`],
      chromiumSandbox,
      handleSIGINT: false,
      handleSIGTERM: false,
      handleSIGHUP: false,
    });
  // Root, and many containers, cannot have the sandbox.
  const browser = await (process.getuid?.() === 0 ? start(false) : start(true).catch(() => start(false))).catch(
    (error: unknown) => {
      throw new MachineProblem(`Cannot start ${executablePath}: ${messageOf(error).split("\n", 1)[0]}`);
    },
  );
  return browser.on("disconnected", () => (running = undefined));
}

export function sharedBrowser(): Promise<Browser> {
  return (running ??= launch());
}
