/** Lets any number of callers wait for the next `notify`. */
export class Condition {
  private waiting: { promise: Promise<void>; resolve(): void } | undefined;

  wait(): Promise<void> {
    if (this.waiting) return this.waiting.promise;
    let resolve = (): void => undefined;
    const promise = new Promise<void>((done) => (resolve = done));
    this.waiting = { promise, resolve };
    return promise;
  }

  notify(): void {
    this.waiting?.resolve();
    this.waiting = undefined;
  }
}

/** Gives up on `work`, with the signal's reason, as soon as the signal fires. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const stop = (): void => reject(signal.reason as Error);
    if (signal.aborted) stop();
    signal.addEventListener("abort", stop);
    void work.then(resolve, reject).finally(() => signal.removeEventListener("abort", stop));
  });
}

/** Runs work in the order given, no more than `limit` at a time. */
export function atMost(limit: number): <T>(work: () => Promise<T>) => Promise<T> {
  const waiting: (() => void)[] = [];
  let begun = 0;
  return async (work) => {
    if (++begun > limit) await new Promise<void>((resolve) => waiting.push(resolve));
    try {
      return await work();
    } finally {
      begun--;
      waiting.shift()?.();
    }
  };
}

/** Like `then`, but a value that is there already costs no turn of the event loop. */
export function whenReady<T, R>(value: T | Promise<T>, use: (value: T) => R): R | Promise<R> {
  return value instanceof Promise ? value.then(use) : use(value);
}
