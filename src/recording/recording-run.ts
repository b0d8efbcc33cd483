// The runs behind `runcrawl test`: one that samples a site, and one that replays the sample. Neither writes to a destination.
import { PassThrough } from "node:stream";
import { listStored, store, type Stored } from "../http/cache.ts";
import { loadPlan } from "../plan/load.ts";
import type { Plan, PlannedStage } from "../plan/plan.ts";
import { credentialsIn, isSecretName } from "../plan/secrets.ts";
import type { Variables } from "../plan/variables.ts";
import { eachRow } from "../stages/stage.ts";
import { type Item, mapTexts, withoutHelpers } from "../values/value.ts";
import type { Outcome, Transport } from "../tasks/task.ts";
import { type ItemsByPage, type Recording, withLiterals, withoutSecrets } from "./recording.ts";
import { type PageSample, sampleOf } from "../state/samples.ts";
import { type Report, RunFailed } from "../run/report.ts";
import { BatchRunner, type BatchRunnerSettings } from "../run/batch-runner.ts";
import { inTemporaryFolder } from "../run/temporary.ts";

const [PAGES_A_TYPE, MOST_STARTS] = [3, 1000];

export interface RecordingRun {
  items: ItemsByPage;
  report: Report | undefined;
}

/** The user's own stage may write anywhere, and what follows may need its fields, so the pipeline ends before it. */
function harmlessStages({ pipeline }: Plan): PlannedStage[] {
  const firstUse = pipeline.findIndex(({ traits }) => traits.runsUserCode);
  return pipeline.slice(0, firstUse < 0 ? undefined : firstUse).filter(({ traits }) => !traits.writes);
}

async function runAlone(plan: Plan, settings: Partial<BatchRunnerSettings>): Promise<RecordingRun> {
  const pages = new Map<string, Item[]>();
  const collect: PlannedStage = {
    name: "test",
    traits: {},
    when: undefined,
    from: undefined,
    open: (context) =>
      eachRow(context, (row) => {
        pages.getOrInsertComputed(row.facts.url, () => []).push(withoutHelpers(row.item));
        return row;
      }),
  };
  const alone = {
    ...plan,
    pipeline: [...harmlessStages(plan), collect],
    http: { ...plan.http, concurrency: 1 },
    starts: plan.starts.map((start) => ({ ...start, most: MOST_STARTS })),
    limits: { depth: plan.limits.depth },
  };
  const runner = new BatchRunner(alone, {
    ...settings,
    isThrowaway: true,
    threads: 1,
    stdout: new PassThrough(),
    tell: () => undefined,
  });
  try {
    for await (const _ of runner.items());
  } catch (error) {
    // A sample is not held to what a whole run must meet.
    if (!(error instanceof RunFailed)) throw error;
  }
  const sorted = Object.fromEntries([...pages].toSorted((a, b) => (a[0] < b[0] ? -1 : 1)));
  return { items: mapTexts(sorted, plan.redact) as ItemsByPage, report: runner.report };
}

interface Sample {
  /** Secrets that the site gave us: its cookies, and what was read from its pages and sent back as a credential. */
  issued: string[];
  /** The first pages asked for, which a replay needs if they came from Redis. */
  starts: string[];
}

/** Lets the first few pages of each type through. */
function sampling(transport: Transport, { issued, starts }: Sample): Transport {
  const counts = new Map<string, number>();
  return {
    close: () => transport.close(),
    async run(task, line): Promise<Outcome> {
      const { job } = task;
      // A page for the browser is counted when it is fetched, and then gets all that it asks for.
      const kind =
        job.kind === "page" && job.reply ? "resource" : "type" in job && job.type ? ` ${job.type}` : job.kind;
      const count = counts.get(kind) ?? 0;
      if (count >= PAGES_A_TYPE && kind !== "robots" && kind !== "login" && kind !== "resource")
        return { kind: "skipped", reason: "not in the sample", cached: true };
      if (task.job.kind === "page" && task.job.depth === 0 && task.job.pageNumber === 1) starts.push(task.request.url);
      issued.push(...credentialsIn(task.request));
      const outcome = await transport.run(task, line);
      if (outcome.kind !== "redirect") counts.set(kind, count + 1);
      for (const [, cookie] of outcome.cookies ?? [])
        issued.push(...(/=([^;]{16,})/.exec(cookie.split(";", 1)[0] ?? "")?.slice(1) ?? []));
      return outcome;
    },
  };
}

/** The other headers would only make a diff longer. The cache has kept no cookie that is not read. */
function withNeededHeaders(reply: Stored, plan: Plan, issued: string[]): Stored {
  const isNeeded = (name: string): boolean =>
    /^(content-type|location|refresh|set-cookie)$/.test(name) || (plan.site.reads.headers && plan.words.has(name));
  const needed = Object.entries(reply.headers).filter(([name]) => isNeeded(name));
  for (const [name, value] of needed)
    if (isSecretName(name) && typeof value === "string" && value.length >= 8) issued.push(value);
  return { ...reply, headers: Object.fromEntries(needed) };
}

export function record(
  file: string,
  variables: Variables | undefined,
  signal: AbortSignal,
): Promise<{ recording: Recording; report: Report | undefined }> {
  const plan = loadPlan(file, { variables });
  return inTemporaryFolder(async (folder) => {
    const now = new Date().toISOString();
    const sample: Sample = { issued: [], starts: [] };
    const { report } = await runAlone(plan, {
      now,
      signal,
      cache: { folder, mode: "refresh" },
      intercept: (transport) => sampling(transport, sample),
    });
    const pushed = plan.starts.some((start) => start.redis !== undefined) ? sample.starts : [];
    const replies = (await listStored(folder)).map((reply) => withNeededHeaders(reply, plan, sample.issued));
    return { report, recording: withoutSecrets(plan, { recordedAt: now, pushed, replies }, sample.issued) };
  });
}

export function replay(
  file: string,
  recording: Recording,
  signal: AbortSignal,
  intercept?: BatchRunnerSettings["intercept"],
): Promise<RecordingRun> {
  const plan = loadPlan(file, { variables: recording.variables, lenient: true });
  const { replies, pushed } = withLiterals(recording, plan);
  const starts = plan.starts.flatMap((start) =>
    start.redis === undefined ? [start] : pushed.map((url) => ({ ...start, redis: undefined, pushed: url })),
  );
  return inTemporaryFolder(async (folder) => {
    for (const reply of replies) await store(folder, reply);
    return runAlone(
      { ...plan, starts, site: { ...plan.site, login: undefined } },
      { now: recording.recordedAt, signal, cache: { folder, mode: "offline" }, intercept },
    );
  });
}

/** What the recorded pages give, under the addresses that `plan`'s variables give them today. */
export async function samplesOfRecording(plan: Plan, recording: Recording, signal: AbortSignal): Promise<PageSample[]> {
  const samples: PageSample[] = [];
  await replay(plan.file ?? "", recording, signal, (transport) => ({
    close: () => transport.close(),
    async run(task, line) {
      const [outcome, { job }, { url, method, body }] = [await transport.run(task, line), task, task.request];
      if (job.kind === "page" && outcome.kind === "page" && !outcome.isEmpty) {
        const { type: to, depth, pageNumber, carry, headers } = job;
        samples.push(sampleOf({ url, method, body, headers, to, key: url, depth, pageNumber, carry }, outcome));
      }
      return outcome;
    },
  }));
  // A short value, such as a number, would be found in any text.
  const swaps = plan.variables.flatMap(({ name, value }) => {
    const recorded = recording.variables[name] ?? "";
    return value !== undefined && /^(https?:|SECRET_)/.test(recorded) ? { recorded, value } : [];
  });
  const today = (text: string): string =>
    swaps.reduce((result, { recorded, value }) => result.replaceAll(recorded, () => value), text);
  return JSON.parse(JSON.stringify(samples), (_, part: unknown) =>
    typeof part === "string" ? today(part) : part,
  ) as PageSample[];
}
