// Which of the items that a module took each of its own was made from, and so when each is done with.
import { digest } from "../base/hash.ts";
import type { Ack } from "../delivery/ack.ts";
import type { Item } from "../values/value.ts";
import type { Row, StageContext } from "./stage.ts";

interface Input {
  row: Row;
  outputs: number;
}

/** A copy made by spreading keeps this key, and JSON leaves it out. */
const SOURCE = Symbol("source");
type Tagged = Item & { [SOURCE]?: object };

export class Lineage {
  private readonly context: StageContext;
  private readonly module: string;
  private readonly inputs = new WeakMap<object, Input>();
  private readonly counts = { taken: 0, given: 0, written: 0 };
  /** The acks to close at the module's end. Until then, it may yet make something of them. */
  private readonly open = new Set<Ack>();
  /** Those that it has passed on. They are done with when it takes the next item. */
  private passedOn: Ack[] = [];
  /** What it has taken since it last yielded: how many, and those whose fate matters. */
  private since = { count: 0, acks: [] as Ack[] };
  private last: Input | undefined;
  /** Once a new object could have come from several items, no later one can be told either. */
  private group: Ack | undefined;
  private readonly twins = new Map<string, number>();

  constructor(context: StageContext, module: string) {
    this.module = module;
    this.context = context;
  }

  /** Gives nothing if the module has exported the row in an earlier run. */
  take(row: Row): Item | undefined {
    if (row.ack.wasDelivered(`@${this.module}`)) return this.context.drop(row, "given by an earlier run");
    for (const ack of this.passedOn.splice(0)) if (this.open.delete(ack)) ack.close();
    // An earlier export may not have written its copy yet, whose inner values are shared.
    const item: Tagged = row.isWritten ? structuredClone(row.item) : row.item;
    this.inputs.set((item[SOURCE] = {}), (this.last = { row, outputs: 0 }));
    this.counts.taken++;
    this.counts.written += Number(row.isWritten === true);
    this.since.count++;
    if (row.ack.isTracked) {
      this.open.add(row.ack);
      this.since.acks.push(row.ack);
    }
    return item;
  }

  drop(item: Item, reason: string): void {
    const { row } = this.inputOf(item) ?? this.last ?? {};
    if (!row) return;
    this.counts.taken--;
    this.counts.written -= Number(row.isWritten === true);
    this.since.count--;
    if (this.since.acks.at(-1) === row.ack) this.since.acks.pop();
    this.open.delete(row.ack);
    this.context.drop(row, reason);
  }

  /** Gives nothing if an earlier run delivered it. */
  rowFor(item: Item): Row | undefined {
    const { context, since, module: by } = this;
    const known = this.inputOf(item);
    const source = known ?? (this.last ??= { row: this.rowFromNothing(item), outputs: 0 });
    // The copy is plain data, whatever the module put in it or does to its own later.
    const json = JSON.stringify(item);
    const number = source.outputs++;
    this.since = { count: 0, acks: [] };
    this.counts.given++;
    this.counts.written -= Number(source.row.isWritten === true);
    if (!known && (since.count > 1 || (this.group && since.count > 0))) {
      this.group?.close();
      this.group = context.delivery.join([...new Set([...since.acks, source.row.ack])]);
    }
    if (known || !this.group) {
      if (source.row.ack.isTracked) this.passedOn.push(source.row.ack);
      return context.partOf(source.row, JSON.parse(json) as Item, {
        by,
        number,
        label: number === 0 ? undefined : `+${by}.${number}`,
      });
    }
    const label = this.group.isTracked ? this.nameOf(json) : undefined;
    return context.partOf({ ...source.row, ack: this.group }, JSON.parse(json) as Item, { by, number, label });
  }

  /** The module has returned, so what it has not passed on, it never will. */
  end(): void {
    const { context } = this;
    const { taken, given, written } = this.counts;
    const isExporter = given === 0 && !context.isFollowedByExport;
    if (given > taken) context.figures.added += given - taken;
    if (given < taken)
      context.absorb(taken - given, isExporter ? taken : Math.min(Math.max(written, 0), taken - given));
    this.group?.close();
    for (const ack of this.open) {
      if (isExporter) ack.part(`@${this.module}`).close("delivered");
      ack.close();
    }
  }

  private inputOf(item: Tagged): Input | undefined {
    return this.inputs.get(item[SOURCE] ?? item);
  }

  private nameOf(json: string): string {
    const hash = digest(json);
    this.twins.set(hash, (this.twins.get(hash) ?? 0) + 1);
    return `.${hash}${this.twins.get(hash)}`;
  }

  private rowFromNothing(item: Item): Row {
    const { run, delivery } = this.context;
    const facts = { url: "", page: "", pageNumber: 1, depth: 0, status: 0, fetchedAt: run.startedAt, crawl: run.crawl };
    return { item, facts, ack: delivery.join([]), path: "", part: "" };
  }
}
