import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import * as o from "../schema/options.ts";
import { messageOf, Problem } from "../base/problem.ts";
import type { Item } from "../values/value.ts";
import { defineStage } from "./stage.ts";
import { Bridge } from "./use-bridge.ts";
import type { StageModule } from "./use-module.ts";

const schema = o.either(
  [
    o.filledText(),
    o.keys(
      {
        module: o.filledText({
          description:
            "A JavaScript module, relative to the crawl file. Its default export is `(options, context) => async function* (items)`.",
        }),
        options: o.shaped<Item>({ type: "object", description: "Handed to the module." }),
        adds: o.list(o.filledText(), {
          description:
            "The fields that it adds, for later checks and for columns. Without it, field names after this stage go unchecked.",
        }),
      },
      { required: ["module"] },
    ),
  ],
  {
    description: "Runs your own stage or exporter. A bare path is short for `{ module: … }`.",
    expected: "a module's path, or a table with `module`",
    examples: ["./geocode.js"],
  },
);

export const use = defineStage(
  schema,
  (written, planning) => {
    const { module, options = {}, adds } = typeof written === "string" ? { module: written } : written;
    const path = planning.resolve(module);
    if (!existsSync(path))
      (typeof written === "string" ? planning.place : planning.place.at("module")).report(
        `There is no file ${path}.`,
        "The path is relative to the crawl file.",
      );
    if (!adds) planning.addsUnknown();
    for (const name of adds ?? []) planning.adds(name, "any");
    const url = pathToFileURL(resolve(path)).href;
    const blame = (error: unknown): Problem => {
      const line = error instanceof Error ? /^:\d+(:\d+)?/.exec(error.stack?.split(url)[1] ?? "")?.[0] : undefined;
      return new Problem(`${path}${line ?? ""}: ${messageOf(error)}`);
    };
    return async (context) => {
      const { signal, run } = context;
      const bridge = new Bridge(context, module);
      const open = async (): Promise<Awaited<ReturnType<StageModule>>> => {
        const { default: create } = (await import(url)) as { default?: StageModule };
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
