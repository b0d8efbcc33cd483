// The command keeps its compiled code between runs.
import { expect, test } from "vitest";
import { project } from "./support/command.ts";
import { serve } from "./support/site.ts";

const STAGE =
  "export default () => async function* (items) { for await (const item of items) yield { ...item, by: 'me' } }";

test("kept code is used again, loads users' modules and optional packages, and is replaced if damaged", async () => {
  const site = await serve({ "/": "<h1>Mug</h1>" });
  const pipeline = [{ use: "my.mjs" }, { export: "out.parquet" }, { export: "out.jsonl" }];
  const shop = project(
    { start: `${site.url}/`, pages: { page: { fields: { title: "h1" } } }, pipeline },
    { "my.mjs": STAGE },
  );
  const run = async () => {
    await shop.ok([], { NODE_COMPILE_CACHE: shop.path("code") });
    expect(shop.lines("out.jsonl")).toEqual([{ title: "Mug", by: "me" }]);
  };
  await run();
  const file = `code/${shop.list("code").find((name) => name.includes("command.cjs"))}`;
  const kept = shop.bytes(file);
  await run();
  expect(shop.bytes(file).equals(kept)).toBe(true);
  const damaged = Buffer.from(kept).fill(0, 1000, 50_000);
  shop.write(file, damaged);
  await run();
  expect(shop.bytes(file).equals(damaged)).toBe(false);
});
