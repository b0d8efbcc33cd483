import { changes } from "./changes.ts";
import { dedupe } from "./dedupe.ts";
import { exportStage } from "./export.ts";
import { files } from "./files.ts";
import { filter } from "./filter.ts";
import { images } from "./images.ts";
import { set } from "./set.ts";
import type { StageDefinition } from "./stage.ts";
import { unwind } from "./unwind.ts";
import { use } from "./use.ts";
import { validate } from "./validate.ts";
import { vat } from "./vat.ts";

export const STAGES = {
  validate,
  dedupe,
  vat,
  images,
  files,
  filter,
  set,
  unwind,
  changes,
  export: exportStage,
  use,
} satisfies Record<string, StageDefinition>;

export type StageName = keyof typeof STAGES;
