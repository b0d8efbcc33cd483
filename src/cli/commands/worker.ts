import { availableParallelism } from "node:os";
import { DEFAULT_TASKS } from "../../run/transport.ts";
import { formatCount } from "../../values/units.ts";
import { maskPasswords } from "../../values/url.ts";
import { WorkerDaemon } from "../../transports/redis/worker-daemon.ts";
import { connectForQueues } from "../../transports/redis/protocol.ts";
import { type Interrupted, stopSignal } from "../signals.ts";
import { oneLine, say } from "../terminal.ts";

export async function worker({
  redis: url,
  tasks = DEFAULT_TASKS,
  threads = availableParallelism(),
}: {
  redis: string;
  tasks?: number;
  threads?: number;
}): Promise<number> {
  const signal = stopSignal();
  const daemon = new WorkerDaemon(await connectForQueues(url), {
    tasks,
    threads,
    tell: (message) => say(oneLine(message)),
  });
  say(`Waiting for crawls on ${maskPasswords(url)}.`);
  await daemon.serve(signal);
  say(`Did ${formatCount(daemon.done, "task")}.`);
  return (signal.reason as Interrupted).exitCode;
}
