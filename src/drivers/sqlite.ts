import type * as Sqlite from "node:sqlite";
import { lazy } from "../base/lazy.ts";

export const sqlite = lazy<typeof Sqlite>("node:sqlite");
