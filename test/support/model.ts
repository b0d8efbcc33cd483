// The promises of docs/guarantees.md and docs/incremental.md as a plain program, with no state file, no kill and no pipeline.

/** A row is known by its product and its place among that product's rows. */
export const nameOf = ({ id, size }) => `${id} ${size === "M" ? 1 : 0}`;

/**
 * `memory` is what the runs before this one left: the products that are done, the rows given of those that are not, and
 * for how many nights at least and at most each has waited.
 */
export class Model {
  memory = { done: new Set(), given: new Set(), waits: new Map() };
  /** What each kind of destination holds from earlier runs, and from this one. */
  earlier = { appended: [], queue: [] };
  current = { appended: [], queue: [] };
  replaced = [];
  keyed = new Map();
  /** Rows that a failed run has pushed to the queue. */
  pushed = new Set();

  constructor(isIncremental) {
    this.isIncremental = isIncremental;
    this.next = this.memory;
  }

  /** The products of which some destination has a part. */
  get unfinished() {
    const pushed = this.isIncremental ? this.current.queue.map(nameOf) : [];
    return [this.memory, this.next].flatMap(({ done, given }) =>
      [...given, ...this.pushed, ...pushed].map((name) => parseInt(name)).filter((id) => !done.has(id)),
    );
  }

  /** `products`: id, page ("ok", "down" or "invalid"), hasFile, sizes. */
  beginRun(products) {
    for (const kind of ["appended", "queue"]) this.earlier[kind].push(...this.current[kind].splice(0));
    if (this.isIncremental)
      for (const row of this.earlier.queue)
        for (const size of row.size === null ? ["S", "M"] : [row.size]) this.pushed.add(nameOf({ ...row, size }));
    this.memory = this.next;
    this.products = structuredClone(products);
  }

  /** `retry` gets what failed, if the site now has it. */
  mend(products) {
    for (const [index, product] of this.products.entries()) {
      const now = products[index];
      if (product.page === "down") Object.assign(product, now);
      else product.hasFile ||= now.hasFile;
    }
  }

  /** The rows that an attempt must give, and those that it may, since a limit has hidden whether an earlier run saw them. */
  due({ unwinds, edition }) {
    const { done, given, waits } = this.memory;
    return this.products.flatMap(({ id, page, hasFile, sizes }) => {
      if (page === "invalid" || done.has(id)) return [];
      const [least, most] = waits.get(id) ?? [0, 0];
      const mayWait = this.isIncremental && (page === "down" || !hasFile);
      if (mayWait && most < 2) return [];
      const members = page === "down" ? [null] : unwinds ? sizes : [sizes[0]];
      return members
        .map((size) => ({ id, size, edition, files: Number(page === "ok" && hasFile) }))
        .filter((row) => !given.has(nameOf(row)))
        .map((row) => ({ row, isCertain: !mayWait || least >= 2 }));
    });
  }

  /** An attempt gave `rows`, of those that were `due`. */
  attempt(rows, due, { isPublished, isLimited }) {
    this.current.queue = rows.filter((row) => !this.pushed.has(nameOf(row)));
    if (!isPublished) return;
    [this.current.appended, this.replaced] = [[...rows], rows];
    for (const row of rows) this.keyed.set(row.id, row);
    if (!this.isIncremental) return;
    const { done, given, waits } = (this.next = structuredClone(this.memory));
    for (const row of rows) given.add(nameOf(row));
    for (const { id, page, hasFile } of this.products) {
      const own = due.filter(({ row }) => row.id === id);
      const [least, most] = waits.get(id) ?? [0, 0];
      if (own.length > 0 && own.every(({ row }) => given.has(nameOf(row)))) done.add(id);
      else if (page === "down" || (page === "ok" && !hasFile)) waits.set(id, [least + Number(!isLimited), most + 1]);
    }
  }

  get destinations() {
    return {
      appended: [...this.earlier.appended, ...this.current.appended],
      queue: [...this.earlier.queue, ...this.current.queue],
      replaced: this.replaced,
      keyed: [...this.keyed.values()],
    };
  }
}
