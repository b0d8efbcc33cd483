// The program of a worker thread. It is told of sites, takes batches of tasks and gives back outcomes.
import { Console } from "node:console";
import { Writable } from "node:stream";
import { parentPort } from "node:worker_threads";
import type { SiteSpec } from "../extract/page-graph.ts";
import { compileSite } from "../extract/site.ts";
import { loadClient } from "../http/exchange.ts";
import { PageWorker, type Watch } from "../tasks/page-task.ts";
import type { SaveCode } from "../base/code-cache.ts";
import { once } from "../base/lazy.ts";
import { failure, type Outcome, releaseData, type Task } from "../tasks/task.ts";

/** With no site, the thread may forget the one that had this number. */
export type SiteMessage = [number: number, site?: SiteSpec];

/** What a user's code has printed. */
export type PrintMessage = [site: number, text: string];

export interface ThreadData {
  /** Holds the id of the task being read, or 0, and its count of rows, so that the pool can tell which one has stuck. */
  reading: Int32Array;
}

/** Outcomes go back at least this often, so that new tasks arrive while the rest are read. Those with no body take less time. */
const BATCH = { read: 6, unread: 16 };

let finished: [number, Outcome][] = [];
let currentSite = 0;
let turn: Promise<unknown> = Promise.resolve();

function flush(): void {
  if (finished.length > 0) parentPort?.postMessage(JSON.stringify(finished));
  for (const [, outcome] of finished) releaseData(outcome);
  finished = [];
}

/** Pages are read one at a time, or a stuck one could be mistaken for its neighbour. */
function watchFor(id: number, site: number, reading: Int32Array): Watch {
  return (work) => {
    const result = turn.then(async () => {
      Atomics.store(reading, 1, 0);
      Atomics.store(reading, 0, id);
      currentSite = site;
      try {
        return await work(() => Atomics.add(reading, 1, 1));
      } finally {
        Atomics.store(reading, 0, 0);
      }
    });
    turn = result.then(
      () => undefined,
      () => undefined,
    );
    return result;
  };
}

/** Standard output may be the crawl's items, and only the coordinator knows the secrets to mask. */
const printThroughCoordinator = once(() => {
  const write = (chunk: Buffer, _: string, done: () => void): void => {
    parentPort?.postMessage([currentSite, String(chunk)] satisfies PrintMessage);
    done();
  };
  globalThis.console = new Console(new Writable({ write }));
});

function serve({ reading }: ThreadData, saveCode: SaveCode): void {
  const workers = new Map<number, () => PageWorker>();
  const perform = async (id: number, site: number, task: Task): Promise<void> => {
    const outcome: Outcome =
      (await workers
        .get(site)?.()
        .run(task, watchFor(id, site, reading))) ?? failure("its crawl has ended");
    if (outcome.kind === "page") saveCode();
    if (finished.push([id, outcome]) >= (outcome.size ? BATCH.read : BATCH.unread)) flush();
    else if (finished.length === 1) setImmediate(flush);
  };
  parentPort?.on("message", (message: string | SiteMessage) => {
    if (typeof message === "string") {
      for (const [id, site, task] of JSON.parse(message) as [number, number, Task][]) void perform(id, site, task);
      return;
    }
    const [number, site] = message;
    if (site?.typesWithCode.length) printThroughCoordinator();
    if (site)
      workers.set(
        number,
        once(() => new PageWorker(compileSite(site))),
      );
    else workers.delete(number);
  });
  // An empty batch tells the pool that this thread is ready.
  parentPort?.postMessage("[]");
}

export function main(saveCode: SaveCode): void {
  void loadClient();
  parentPort?.once("message", (data: ThreadData) => serve(data, saveCode));
}
