// The one owner of whether an item has been delivered. It opens the acks, and tells the state what came of them.
import { once } from "../base/lazy.ts";
import type { IncrementalState } from "../state/incremental-state.ts";
import type { Entry } from "../state/item-log.ts";
import { Ack, type AckObserver, type Identity } from "./ack.ts";
import { nameRows } from "./row-names.ts";

/** An item that lacks its page or a download is held back by this many runs, and given as it is by the next. */
const MOST_WAITS = 2;

/** Most are never asked for their key. */
class LazyIdentity implements Identity {
  readonly delivered = undefined;
  private readonly keyOf: () => string;

  constructor(keyOf: () => string) {
    this.keyOf = keyOf;
  }

  get key(): string {
    return this.keyOf();
  }
}

export class Delivery {
  private readonly state: IncrementalState;
  private readonly reread: (entry: number) => Entry;
  private readonly open = new Set<Ack>();
  private readonly observer: AckObserver;
  /** For acks that nothing waits for and no limit can leave open. Listing them would cost more than all their other work. */
  private readonly lightObserver: AckObserver;
  private readonly unattributed: () => Identity;
  private readonly hasLimit: boolean;
  private loose = { id: "" };

  /** `reread` gives an entry as it was logged, before any stage changed its items. */
  constructor(state: IncrementalState, reread: (entry: number) => Entry, hasLimit: boolean) {
    this.hasLimit = hasLimit;
    this.state = state;
    this.reread = reread;
    this.unattributed = once(() => this.identityOf("~unattributed"));
    this.lightObserver = {
      opened: () => undefined,
      done: (_, doneParts) => doneParts.forEach((part) => this.notePart(part, false)),
    };
    this.observer = {
      opened: (ack) => this.open.add(ack),
      done: (ack, doneParts) => {
        this.open.delete(ack);
        this.lightObserver.done(ack, doneParts);
      },
    };
  }

  /** Gives the entry's own ack, to be closed after its last item is opened, and what opens each item's. */
  openEntry({ id, once: page }: Entry): { ack: Ack; openItem(index: number): Ack } {
    const { state, observer } = this;
    const ack = new Ack(observer, {
      identity: page && this.identityOf(page.key),
      onDone: (fate) => fate !== "held" && state.settleEntry(id),
    });
    // Names are needed only if the page is not delivered whole.
    const names = once(() => {
      const { key = "", variant } = page ?? {};
      const found = nameRows(this.reread(id), state.rowNames(key, variant));
      state.saveRowNames(key, variant, found);
      return found;
    });
    return {
      ack,
      openItem: (index) =>
        new Ack(observer, { parents: [ack], item: { id: `${id}.${index}` }, label: () => `/${names()[index]?.[0]}` }),
    };
  }

  wasRemembered(key: string): boolean {
    return this.state.wasDelivered(key);
  }

  keysFrom(name: string, start: string): string[] {
    return this.state.keysFrom(name + start).map((key) => key.slice(name.length));
  }

  /** Gives the ack that takes this one's place. If it ends as delivered, later runs know the key. */
  remember(ack: Ack, key: string): Ack {
    const successor = new Ack(this.observer, {
      parents: [ack],
      identity: this.identityOf(key),
      onDone: (fate) => fate === "delivered" && this.state.noteDelivered(key),
    });
    ack.close();
    return successor;
  }

  /** Gives the ack that takes this one's place. `onHandled` is called unless it ends as held back. */
  untilHandled(ack: Ack, keyOf: () => string, onHandled: () => void): Ack {
    const successor = new Ack(ack.isTracked || this.hasLimit ? this.observer : this.lightObserver, {
      parents: [ack],
      identity: this.state.hasParts ? this.identityOf(keyOf()) : new LazyIdentity(keyOf),
      onDone: (fate) => fate !== "held" && onHandled(),
    });
    ack.close();
    return successor;
  }

  /** For a row that no page waits for. */
  openLoose(id: string): Ack {
    if (this.loose.id !== id) this.loose = { id };
    return new Ack(this.observer, { item: this.loose });
  }

  /** For what was made from several items, with no telling which. Its parts are known by their labels alone. */
  join(acks: Ack[]): Ack {
    const isTracked = acks.some((ack) => ack.isTracked);
    return new Ack(this.observer, { parents: acks, identity: isTracked ? this.unattributed() : undefined });
  }

  /** Whether an earlier run has held the item back for something that it lacked. */
  hasWaited(ack: Ack): boolean {
    return ack.keys().some((key) => this.state.waitsOf(key) > 0);
  }

  /** For an item that lacks something. Gives true, and counts this run, if a later one will try it again. */
  wait(ack: Ack): boolean {
    const keys = ack.keys().filter((key) => key !== this.unattributed().key);
    if (keys.length === 0 || keys.some((key) => this.state.waitsOf(key) >= MOST_WAITS)) return false;
    this.state.noteWait(keys, ack.item.id);
    return true;
  }

  /** With `atOnce`, for a live destination, the part stays delivered even if this run is never published. */
  notePart(part: Ack, atOnce: boolean): void {
    for (const [{ key }, path] of part.names()) if (path !== "") this.state.notePart(key, path, atOnce);
  }

  /** The pipeline has ended. Whatever a limit left on its way is held back. */
  end(): void {
    for (const ack of [...this.open].toReversed()) ack.close("held");
  }

  private identityOf(key: string): Identity {
    return { key, delivered: this.state.deliveredParts(key) };
  }
}
