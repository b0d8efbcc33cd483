// An acknowledgement: a log entry, an item or a part of one is done when it is closed and all that was made from it is done.

export type Fate = "dropped" | "delivered" | "held";

/** Something that later runs know again: a `once` page, or a key that is remembered. */
export interface Identity {
  key: string;
  /** The paths of its parts that earlier runs delivered. */
  delivered: Set<string> | undefined;
}

/** One object for all that is made from an item. Its id is its entry in the log, and its place in that. */
export interface LoggedItem {
  id: string;
}

export interface AckOptions {
  parents?: Ack[];
  /** Default: the last parent's. */
  item?: LoggedItem;
  /** Which of its parent's parts it is, the same in every run. With none, it is not a part but the same thing. */
  label?: (() => string) | undefined;
  /** What was written of its parent holds it too. */
  isMember?: boolean | undefined;
  identity?: Identity | undefined;
  onDone?: ((fate: Fate) => void) | undefined;
}

/** The owner of all acks. It hears only of those that later runs can know. */
export interface AckObserver {
  opened(ack: Ack): void;
  /** `doneParts`: if it is held back, what was delivered or dropped of it all the same. */
  done(ack: Ack, doneParts: Ack[]): void;
}

const WEIGHT: Record<Fate, number> = { dropped: 0, delivered: 1, held: 2 };

const NONE: Ack[] = [];
const isTracked = (ack: Ack): boolean => ack.isTracked;

/** Every item has a few acks, and most have one parent, so a new list is seldom needed. */
function those(acks: Ack[], test: (ack: Ack) => boolean): Ack[] {
  if (acks.every(test)) return acks;
  return acks.length === 1 ? NONE : acks.filter(test);
}

export class Ack {
  readonly item: LoggedItem;
  /** Whether anything depends on its fate. In a crawl that remembers nothing, nothing does. */
  readonly isTracked: boolean;
  private readonly observer: AckObserver;
  private readonly options: AckOptions;
  private readonly parents: Ack[];
  /** The parents that were not done yet, and so wait for it. */
  private readonly waiting: Ack[];
  /** An earlier run delivered some part of it, or of what it belongs to. */
  private readonly isResumed: boolean;
  private fate: Fate = "dropped";
  private isClosed = false;
  private openParts = 0;
  private doneParts: Ack[] = [];

  private static readonly isResumed = (ack: Ack): boolean => ack.isResumed;
  private static readonly isWaiting = (ack: Ack): boolean => !ack.isClosed || ack.openParts > 0;

  constructor(observer: AckObserver, options: AckOptions) {
    const { parents = NONE, identity } = options;
    this.observer = observer;
    this.options = options;
    this.item = options.item ?? parents.at(-1)?.item ?? { id: "" };
    this.parents = those(parents, isTracked);
    this.isTracked = identity !== undefined || this.parents.length > 0;
    this.isResumed = identity?.delivered !== undefined || this.parents.some(Ack.isResumed);
    this.waiting = those(this.parents, Ack.isWaiting);
    for (const parent of this.waiting) parent.openParts++;
    if (this.isTracked) observer.opened(this);
  }

  /** Opens a part, for which this one then waits. */
  part(label: string | undefined, isMember?: boolean): Ack {
    return this.isTracked
      ? new Ack(this.observer, { parents: [this], isMember, label: label === undefined ? undefined : () => label })
      : this;
  }

  /** Nothing more is made from it. A held part holds the whole, and a delivered one outweighs those that were dropped. */
  close(fate: Fate = "dropped"): void {
    if (!this.isTracked || this.isClosed) return;
    this.isClosed = true;
    this.settle(fate);
  }

  /** Each identity that it belongs to, with the path that leads from there to it. */
  names(): [identity: Identity, path: string][] {
    const { identity, label } = this.options;
    // What was made from several items is a part of none of them.
    const inherited = this.parents.length === 1 ? (this.parents[0]?.names() ?? []) : [];
    const step = inherited.length > 0 ? (label?.() ?? "") : "";
    return [
      ...inherited.map(([owner, path]): [Identity, string] => [owner, path + step]),
      ...(identity ? [[identity, ""] as [Identity, string]] : []),
    ];
  }

  keys(): string[] {
    const { identity } = this.options;
    return [...(this.parents.at(-1)?.keys() ?? []), ...(identity ? [identity.key] : [])];
  }

  /** Whether an earlier run delivered it, or else its part with this label. */
  wasDelivered(label = ""): boolean {
    if (!this.isResumed) return false;
    if (this.names().some(([{ delivered }, path]) => delivered?.has(path + label))) return true;
    const { isMember, label: own } = this.options;
    return (
      label !== "" && (isMember || !own) && this.parents.length === 1 && this.parents[0]?.wasDelivered(label) === true
    );
  }

  private settle(fate: Fate): void {
    if (WEIGHT[fate] > WEIGHT[this.fate]) this.fate = fate;
    if (!this.isClosed || this.openParts > 0) return;
    const { doneParts, options } = this;
    const isHeld = this.fate === "held";
    this.doneParts = [];
    this.observer.done(this, isHeld ? doneParts : NONE);
    options.onDone?.(this.fate);
    const gathered = isHeld ? undefined : this.waiting[0]?.doneParts;
    if (gathered) for (const part of options.label ? [this] : doneParts) gathered.push(part);
    for (const parent of this.waiting) {
      parent.openParts--;
      parent.settle(this.fate);
    }
  }
}
