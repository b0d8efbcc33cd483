// The record of the current or last run, and of the state itself.
import { randomBytes } from "node:crypto";
import { newProgress } from "./progress.ts";
import type { Database } from "./database.ts";
import type { OutputFile, Outputs } from "./ledger.ts";
import { pruneLinks } from "./page-links.ts";
import { pruneReusable } from "./reusable-pages.ts";
import { clearNewSamples } from "./samples.ts";
import { advanceSnapshots } from "./snapshots.ts";

/** Start URLs that came from Redis. */
export interface Batch {
  /** The holding list, and its first entry, which tells this batch from a later one. */
  holding: string;
  token: string;
  messages: string[];
  /** The file's other start entries belong to this run. */
  isFirst: boolean;
}

/** What a published run found, for the next to be held to. */
export interface Measure {
  limits: string;
  found: number;
  /** `limits.time` did not cut it short. */
  isWhole: boolean;
  /** By field, the share of the items that had a value. */
  filled: Record<string, number>;
}

export interface RunRecord {
  id: string;
  startedAt: string;
  fingerprint: string;
  startFiles?: string;
  /** What it crawls: its start and its variables. Only runs of one subject are compared. */
  subject?: string;
  lastGood?: Measure | undefined;
  /** When it last did something, in milliseconds. */
  activeAt?: number;
  /** It was published, and left no page or item for a later run. */
  leftNothing?: boolean;
  /** `abandoned` ended before its crawl did. */
  phase: "none" | "running" | "publishing" | "ended" | "abandoned";
  /** How often its items have been taken through the pipeline. */
  attempts: number;
  elapsed: number;
  timeline: [elapsed: number, pages: number, items: number][];
  /** What is noted as ready, and not yet in its place. */
  pending: Outputs;
  /** Every file that it has published. */
  files: OutputFile[];
  /** The names of the destinations that it has published to. */
  destinations: string[];
  /** Those of them that had a key. */
  keyedDestinations?: string[];
  /** Batches of an earlier publication, which may now be too many. */
  earlierFiles: OutputFile[];
  isPublished?: boolean;
  /** What the webhooks were told of: how many items, and the digests of the changes that were listed. */
  notified?: { items: number; changes: string[] };
  /** It began under format 1, and databases know its rows by that format's ids. */
  isFromFormat1?: boolean;
  batch?: Batch | undefined;
  /** While publishing: the figures, for the process that completes it. */
  report?: object | undefined;
}

export interface StateRecord {
  /** Names the state to the servers that keep something for it. */
  id: string;
  nextBatch: Record<string, number>;
  /** By subject, the oldest first. */
  measures?: Record<string, Measure>;
}

const MOST_MEASURES = 50;

/** The tables that a new run empties. */
const RUN_TABLES = [
  "requests",
  "seen",
  "failures",
  "chain_pages",
  "log",
  "once_pages",
  "cookies",
  "outbox",
  "chain_outlines",
  "suspects",
  "unread_pages",
  "kept_replies",
];

export function blankRecord(): RunRecord {
  const empty = { timeline: [], pending: { files: [], tables: [] }, files: [], destinations: [], earlierFiles: [] };
  return { id: "", startedAt: "", fingerprint: "", phase: "none", attempts: 0, elapsed: 0, ...empty };
}

export function lastRecord(database: Database): RunRecord {
  return database.record("run", blankRecord());
}

export function stateRecord(database: Database): StateRecord {
  return database.record("state", { id: randomBytes(6).toString("hex"), nextBatch: {} });
}

export function saveMeasure(database: Database, subject: string, measure: Measure): void {
  const state = stateRecord(database);
  const others = Object.entries(state.measures ?? {}).filter(([other]) => other !== subject);
  state.measures = Object.fromEntries([...others.slice(-MOST_MEASURES), [subject, measure]]);
}

export function clearLastRun(database: Database, last: RunRecord): void {
  advanceSnapshots(database);
  pruneReusable(database, last);
  clearNewSamples(database);
  if (last.leftNothing) pruneLinks(database, last.id);
  for (const table of RUN_TABLES) database.prepare(`DELETE FROM ${table}`).run();
}

/** Pages that a limit left unfetched belong to no later attempt. */
export function forgetQueuedPages(database: Database): void {
  database.prepare("DELETE FROM requests").run();
  database.record("progress", newProgress()).seeded = true;
}

/** The run's last write. Whatever takes time comes before it, since a kill after it is taken for a finished run. */
export function markEnded(database: Database, record: RunRecord, phase: "ended" | "abandoned"): void {
  if (phase === "ended") forgetQueuedPages(database);
  database.settle();
  Object.assign(record, { phase, report: undefined });
  database.commit();
}
