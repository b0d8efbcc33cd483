import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    globalSetup: ["test/support/build.ts"],
    setupFiles: ["test/support/setup.ts"],
    // Most tests wait on a child process, so a second core is never idle.
    maxWorkers: "150%",
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
