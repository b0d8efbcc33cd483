import { mongodb } from "./mongodb.ts";
import { postgresql } from "./postgresql.ts";
import { redis } from "./redis.ts";
import type { DatabaseKind } from "./table.ts";
import { sqlite } from "./sqlite.ts";

export const DATABASES: Record<string, DatabaseKind> = { sqlite, postgresql, mongodb, redis };
