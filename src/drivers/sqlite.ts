import type * as Sqlite from "@photostructure/sqlite";
import { lazy } from "../base/lazy.ts";

export const sqlite = lazy<typeof Sqlite>("@photostructure/sqlite");
