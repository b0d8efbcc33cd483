/**
 * `{ ...base, ...more }`, for code that runs for every page. V8 gives each object that begins with a spread and then grows a
 * shape of its own, which slows down everything that reads it.
 */
export function merged<A extends object, B extends object>(base: A, more: B): Omit<A, keyof B> & B {
  return Object.assign({}, base, more);
}
