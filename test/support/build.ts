// Tests run the built command, so it is built first, however they are started.
import { execFileSync } from "node:child_process";

export function setup() {
  execFileSync(process.execPath, ["esbuild.config.js"], { stdio: "inherit" });
}
