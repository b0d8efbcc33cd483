import type Sharp from "sharp";
import { lazy } from "../base/lazy.ts";

// As CommonJS it loads in half the time.
export const sharp = lazy<typeof Sharp>("sharp")();

sharp.cache(false);
