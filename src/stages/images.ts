import * as o from "../schema/options.ts";
import { planMedia } from "./media/media.ts";
import { mediaOptions } from "./media/options.ts";
import { defineStage } from "./stage.ts";

const box = o.list(o.count({ maximum: 16_000 }), { minItems: 2, maxItems: 2, expected: "[width, height]" });

const schema = o.keys(
  {
    ...mediaOptions("image"),
    thumbs: o.table(box, {
      propertyNames: { pattern: "^[\\w-]+$", expected: "a name of letters, digits, - and _" },
      description:
        "From a name to `[width, height]`. A thumbnail fits inside its box, is never enlarged, and lies at `thumbs/NAME/` plus the path without its leading `full/`.",
    }),
    minWidth: o.whole({ minimum: 0, description: "A narrower image is left out.", default: 0 }),
    minHeight: o.whole({ minimum: 0, description: "A lower image is left out.", default: 0 }),
    format: o.choice(["jpeg", "webp", "original"], {
      description:
        "An upright RGB image of this format is stored byte for byte; any other is turned upright, laid on white and converted. `original` keeps every file as it is.",
      default: "jpeg",
    }),
    quality: o.count({ maximum: 100, description: "For converted images and thumbnails.", default: 80 }),
  },
  {
    required: ["store"],
    description: "Downloads images and makes thumbnails.",
    examples: [{ store: "out/images", thumbs: { small: [50, 50] } }],
  },
);

export const images = defineStage(
  schema,
  (given, planning) => {
    const options = o.withDefaults(
      schema,
      given,
      "field",
      "into",
      "path",
      "expires",
      "minWidth",
      "minHeight",
      "format",
      "quality",
    );
    const { format, quality, minWidth, minHeight, thumbs = {}, path } = options;
    const ending = /\.(jpe?g|webp|png|gif)$/i.exec(path)?.[1]?.toLowerCase();
    if (ending !== undefined && format !== "original" && ending.replace("jpg", "jpeg") !== format) {
      planning.place
        .at("path")
        .report(
          `This path ends in .${ending}, but the images are stored as ${format}.`,
          "End it in .{{ $file.ext }}, or set format.",
        );
    }
    return planMedia({ ...options, image: { kind: "image", format, quality, minWidth, minHeight, thumbs } }, planning);
  },
  () => ({ writes: true, decodesImages: true }),
);
