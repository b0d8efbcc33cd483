// The program of a worker thread. Its first message is the site; after that, it takes batches of tasks and gives back outcomes.
import { parentPort } from "node:worker_threads";
import type { SiteSpec } from "../extract/page-graph.ts";
import { compileSite } from "../extract/site.ts";
import { loadClient } from "../http/dispatchers.ts";
import { PageWorker, type Watch } from "../tasks/page-task.ts";
import type { Outcome, Task } from "../tasks/task.ts";

export interface ThreadData {
  site: SiteSpec;
  /** Holds the id of the task being read, or 0, and its count of rows, so that the pool can tell which one has stuck. */
  reading: Int32Array;
}

/** Outcomes go back at least this often, so that new tasks arrive while the rest are read. */
const BATCH = 6;

let finished: [number, Outcome][] = [];
let turn: Promise<unknown> = Promise.resolve();

function flush(): void {
  if (finished.length > 0) parentPort?.postMessage(JSON.stringify(finished));
  finished = [];
}

/** Pages are read one at a time, or a stuck one could be mistaken for its neighbour. */
function watchFor(id: number, reading: Int32Array): Watch {
  return (work) => {
    const result = turn.then(async () => {
      Atomics.store(reading, 1, 0);
      Atomics.store(reading, 0, id);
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

function serve({ site, reading }: ThreadData): void {
  const worker = new PageWorker(compileSite(site));
  const perform = async (id: number, task: Task): Promise<void> => {
    const outcome = await worker.run(task, watchFor(id, reading));
    if (finished.push([id, outcome]) >= BATCH) flush();
    else if (finished.length === 1) setImmediate(flush);
  };
  parentPort?.on("message", (batch: string) => {
    for (const [id, task] of JSON.parse(batch) as [number, Task][]) void perform(id, task);
  });
  // An empty batch tells the pool that this thread is ready.
  parentPort?.postMessage("[]");
}

loadClient();
parentPort?.once("message", serve);
