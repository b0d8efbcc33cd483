import * as o from "../schema/options.ts";
import { amountOf } from "../values/units.ts";
import { planMedia } from "./media/media.ts";
import { mediaOptions } from "./media/options.ts";
import { defineStage } from "./stage.ts";

const schema = o.keys(
  { ...mediaOptions("file"), maxSize: o.size({ description: "A larger file is left out.", default: "2GB" }) },
  {
    required: ["store"],
    description: "Downloads files of any kind and size, streaming them to the store.",
    examples: [{ store: "out/files" }],
  },
);

export const files = defineStage(
  schema,
  (given, planning) => {
    const options = o.withDefaults(schema, given, "field", "into", "path", "expires", "maxSize");
    return planMedia({ ...options, maxSize: amountOf(options.maxSize) }, planning);
  },
  () => ({ writes: true }),
);
