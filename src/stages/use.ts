import { blame as blameOn, importUserModule } from "../base/user-code.ts";
import type { Problem } from "../base/problem.ts";
import { findModule, moduleOption, moduleOptionsOf } from "../schema/module-option.ts";
import { defineStage } from "./stage.ts";
import { Bridge } from "./use-bridge.ts";
import type { StageModule } from "./use-module.ts";

const schema = moduleOption({
  use: "Runs your own stage or exporter.",
  module: "Its default export is `(options, context) => async function* (items)`.",
  adds: "The fields that it adds, for later checks and for columns. Without it, field names after this stage go unchecked.",
  example: "./geocode.js",
});

export const use = defineStage(
  schema,
  (written, planning) => {
    const { module, options = {}, adds } = moduleOptionsOf(written);
    const code = findModule(written, planning.place, (path) => planning.resolve(path));
    if (!adds) planning.addsUnknown();
    for (const name of adds ?? []) planning.adds(name, "any");
    const blame = (error: unknown): Problem => blameOn(code, error);
    return async (context) => {
      const { signal, run } = context;
      const bridge = new Bridge(context, module);
      const open = async (): Promise<Awaited<ReturnType<StageModule>>> => {
        const { default: create } = (await importUserModule(code)) as { default?: StageModule };
        const log = (message: string): void => context.log(`${module}: ${message}`);
        const stage =
          typeof create === "function" &&
          (await create(structuredClone(options), {
            crawl: run.crawl,
            signal,
            log,
            drop: (item, reason) => bridge.lineage.drop(item, reason),
            onEnd: (listener) =>
              context.onEnd(async (published) => {
                try {
                  await listener({ published });
                } catch (error) {
                  throw blame(error);
                }
              }),
          }));
        if (typeof stage !== "function")
          throw new TypeError("its default export must be (options, context) => async function* (items)");
        return stage;
      };
      const stage = await open().catch((error: unknown) => Promise.reject(blame(error)));
      return async function* (rows) {
        try {
          yield* bridge.run(rows, stage);
        } catch (error) {
          signal.throwIfAborted();
          throw bridge.upstreamError ? bridge.upstreamError.error : blame(error);
        }
      };
    };
  },
  () => ({ runsUserCode: true }),
);
