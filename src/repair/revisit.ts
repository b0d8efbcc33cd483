// Fetches again the pages that the last good run, or else the recording, read.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { UsageProblem } from "../base/problem.ts";
import { compileSite } from "../extract/site.ts";
import type { Plan } from "../plan/plan.ts";
import { readRecording, recordingFolderOf } from "../recording/recording.ts";
import { samplesOfRecording } from "../recording/recording-run.ts";
import { fetchDocument } from "../run/fetch-document.ts";
import { withProbe } from "../run/probe.ts";
import { stateFolderOf } from "../run/state-folder.ts";
import { Database } from "../state/database.ts";
import { goodSamples, type PageSample } from "../state/samples.ts";
import type { Revisited } from "./verdict.ts";

export interface Evidence {
  origin: string;
  /** For each of its pages, the page as it is now or why it cannot be had. */
  pages: (Revisited | { sample: PageSample; cause: string })[];
}

function samplesOfState(folder: string): PageSample[] {
  if (!existsSync(join(folder, "state.sqlite"))) return [];
  const database = new Database(folder);
  try {
    return goodSamples(database);
  } finally {
    database.close();
  }
}

export async function revisit(
  plan: Plan,
  file: string,
  state: string | undefined,
  signal: AbortSignal,
): Promise<Evidence> {
  const { pages: types } = compileSite(plan.site);
  const isReadable = ({ request }: PageSample): boolean =>
    types.has(request.to) && types.get(request.to)?.options.as !== "pdf";
  const stored = samplesOfState(stateFolderOf(plan, state)).filter(isReadable);
  const recording = stored.length > 0 ? undefined : readRecording(recordingFolderOf(file));
  const samples = recording ? (await samplesOfRecording(plan, recording, signal)).filter(isReadable) : stored;
  if (samples.length === 0)
    throw new UsageProblem(
      `repair needs to know what ${file} gave while it worked, and there is neither a good run in ${stateFolderOf(plan, state)} nor a recording that gives anything.`,
      "Name the state with --state DIR. With no such past, teach the fields anew: runcrawl init URL --example NAME=VALUE",
    );
  const pages = await withProbe(plan, (crawler) =>
    Promise.all(
      samples.map(async (sample) => {
        const page = await fetchDocument(
          crawler,
          { ...sample.request, isStart: true },
          types.get(sample.request.to)?.syntax,
        );
        return typeof page === "string" ? { sample, cause: page } : { sample, page };
      }),
    ),
  );
  return {
    origin: `${recording ? "the recording" : "the last good run"} of ${samples[0]?.fetchedAt.slice(0, 10)}`,
    pages,
  };
}
