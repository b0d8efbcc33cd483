// Where this machine has Chromium.
import { existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { MachineProblem } from "../../base/problem.ts";

/** The headless shell comes first, since it starts and loads pages in about half the time. */
const COMMANDS = [
  "chromium-headless-shell",
  "chrome-headless-shell",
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

/** What `playwright-core install` has fetched, the newest first. */
function downloaded(): string[] {
  const { PLAYWRIGHT_BROWSERS_PATH: chosen, LOCALAPPDATA, XDG_CACHE_HOME = join(homedir(), ".cache") } = process.env;
  const caches =
    process.platform === "darwin" ? join(homedir(), "Library", "Caches") : (LOCALAPPDATA ?? XDG_CACHE_HOME);
  const folder = chosen ?? join(caches, "ms-playwright");
  return (existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: "utf8" }) : [])
    .filter((path) => /^chromium.*[\\/](chrome-headless-shell|headless_shell|chrome)(\.exe)?$/.test(path))
    .toSorted()
    .toReversed()
    .map((path) => join(folder, path));
}

export function findBrowser(): string {
  const chosen = process.env.RUNCRAWL_BROWSER;
  const folders = process.env.PATH?.split(delimiter) ?? [];
  const onPath = COMMANDS.flatMap((name) => folders.map((folder) => join(folder, name)));
  const path = chosen
    ? [chosen].find(existsSync)
    : (onPath.find(existsSync) ?? downloaded()[0] ?? USUAL_PLACES.find(existsSync));
  if (path !== undefined) return path;
  throw new MachineProblem(
    chosen
      ? `RUNCRAWL_BROWSER names ${chosen}, which does not exist.`
      : "render needs Chromium or Chrome, and none was found.",
    "Install one with: npx playwright-core install chromium (or: apt install chromium-headless-shell). RUNCRAWL_BROWSER names one that is not on PATH.",
  );
}
