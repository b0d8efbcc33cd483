import { Condition } from "../../base/waiting.ts";

/** Works on up to `window` members at once, and gives the results in their order, each as soon as it can. */
export async function* inOrder<T, R>(
  source: AsyncIterable<T>,
  window: number,
  work: (member: T) => Promise<R>,
): AsyncGenerator<R> {
  const queue: Promise<R>[] = [];
  const changed = new Condition();
  const state = { feeding: true, wanted: true };
  const feed = async (): Promise<void> => {
    for await (const member of source) {
      if (!state.wanted) return;
      const result = work(member);
      // It is awaited in its turn.
      result.catch(() => undefined);
      queue.push(result);
      changed.notify();
      while (queue.length >= window && state.wanted) await changed.wait();
      if (!state.wanted) return;
    }
  };
  const fed = feed().finally(() => {
    state.feeding = false;
    changed.notify();
  });
  fed.catch(() => undefined);
  try {
    while (queue.length > 0 || state.feeding) {
      const [next] = queue;
      if (next) {
        yield await next;
        void queue.shift();
        changed.notify();
      } else await changed.wait();
    }
    await fed;
  } finally {
    state.wanted = false;
    changed.notify();
    // The stages before this one must have closed before the run goes on.
    await fed.catch(() => undefined);
  }
}
