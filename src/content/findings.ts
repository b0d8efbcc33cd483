// What `auto` finds on a page.
import { once } from "../base/lazy.ts";
import { isEmpty, type Value } from "../values/value.ts";

export interface Found<T = Value> {
  value: T;
  /** Where it came from, in words for `try`. */
  origin: string;
}

/** By field. Each is worked out when it is first asked for. */
export type Findings = Record<string, () => Found | undefined>;

export type Source<T = Value> = [origin: string, read: () => T | null | undefined];

/** The value of the first source that has one. */
export function firstOf<T extends Value>(...sources: Source<T>[]): () => Found<T> | undefined {
  return once(() => {
    for (const [origin, read] of sources) {
      const value = read();
      if (!isEmpty(value)) return { value: value as T, origin };
    }
    return undefined;
  });
}
