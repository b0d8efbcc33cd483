// One attempt's comparison of its items with the snapshot.
import { digest } from "../../base/hash.ts";
import type { MissingItem } from "../../state/moved-pages.ts";
import { identityOfChange, Snapshot } from "../../state/snapshots.ts";
import { roughDatesIn } from "../../values/dates/rough.ts";
import { lastingKeys } from "../../values/dates/undated.ts";
import type { PageFacts } from "../../values/expression.ts";
import { tally } from "../../values/tally.ts";
import { excerpt, isEmpty, type Item, toText, withoutHelpers } from "../../values/value.ts";
import type { ChangeFigures, ChangeKind } from "../figures.ts";
import type { Row, StageContext } from "../stage.ts";
import { sourceOf } from "../steady-values.ts";
import { differences, type Ranges, rangesOf, type Version, type Watch } from "./difference.ts";

export interface ComparisonPlan {
  /** Names its snapshot. */
  name: string;
  key: string[];
  watch: Watch;
  emit: Set<ChangeKind>;
}

/** An item as it was last seen, its page's URL, type and key, and what its rough dates stand for. */
type Known = [item: Item, url: string, type: string, source: string, ranges?: Ranges];

function versionIn(json: string): Version {
  const [item, , , , ranges] = JSON.parse(json) as Known;
  return { item, ranges };
}

const EXAMPLES = 50;
/** The snapshot's note of how many rows have no key when all is well. */
const KEYLESS = "keyless";

export class Comparison {
  private readonly plan: ComparisonPlan;
  private readonly context: StageContext;
  private readonly snapshot: Snapshot;
  private readonly figures: ChangeFigures = { new: 0, changed: 0, gone: 0, same: 0, unseen: 0, examples: [] };
  /** A later item with the same key may show that a change is none, so from the first change on, rows wait for the end. */
  private isDeferring = false;
  /** Of the rows that wait, those that `once` or `remember` must hear of. The others wait on disk. */
  private readonly trackedRows: Row[] = [];
  private readonly mayHaveDatedKeys: boolean;
  private keylessRows = 0;
  private readonly keylessPages = new Set<string | undefined>();

  constructor(plan: ComparisonPlan, context: StageContext) {
    this.plan = plan;
    this.context = context;
    // Items that pass once more after publishing must edit nothing.
    this.snapshot = new Snapshot(context.database, plan.name, context.run.isPublished ? -1 : context.run.attempt);
    context.figures.changes = this.figures;
    this.mayHaveDatedKeys = plan.key.some((name) => plan.watch.dateFields.has(name) || plan.watch.inputs.has(name));
  }

  /** The row is there, but is not compared. */
  passOver(row: Row, countsIfKeyless: boolean): void {
    const key = this.keyOf(row);
    if (key !== undefined) return this.snapshot.doubt(key);
    if (!countsIfKeyless) return;
    this.keylessRows++;
    this.keylessPages.add(row.facts.source);
  }

  /** Which of two rows with one key comes first is chance, so the item has not changed if either has the old values. */
  noteTwin(row: Row): void {
    const key = this.keyOf(row);
    const stored = key === undefined ? undefined : this.snapshot.get(key);
    if (key === undefined || stored === undefined || row.isPlaceholder) return;
    if (!this.differencesOf(stored, this.jsonOf(row, stored))) this.snapshot.doubt(key);
  }

  take(row: Row): Row | undefined {
    const { context, snapshot, plan } = this;
    const key = this.keyOf(row);
    if (key === undefined) return context.reject(row, `its ${plan.key.join(" and ")} is empty`);
    if (row.isPlaceholder && row.isIncomplete) return context.reject(row, "its page failed");
    const stored = snapshot.get(key);
    const isFirst = snapshot.see(key);
    const json = this.jsonOf(row, stored);
    const before = stored === undefined || stored === json ? undefined : this.differencesOf(stored, json);
    if (!isFirst) {
      if (stored !== undefined && !before) snapshot.doubt(key);
      tally(context.figures.notes, `its ${plan.key.join(" and ")} repeats`, this.labelOf(row.item));
      return context.drop(row, "an earlier item has its key");
    }
    this.isDeferring ||= before !== undefined;
    const kind = stored === undefined ? "new" : before ? "changed" : "same";
    if (!this.isDeferring || (!before && !plan.emit.has(kind)))
      return this.tell(row, key, kind, json === stored ? undefined : json);
    const { ack, ...rest } = row;
    const { roughDates } = row.facts;
    // A page of many rows has many dates.
    if (roughDates) rest.facts = { ...row.facts, roughDates: roughDatesIn(row.item, roughDates) };
    snapshot.defer(key, JSON.stringify(ack.isTracked ? this.trackedRows.push(row) - 1 : [rest, ack.item.id]));
    return undefined;
  }

  /** The rows that have waited. */
  *deferred(): Generator<Row | undefined> {
    for (const [saved, isDoubted] of this.snapshot.deferred()) {
      const parsed = JSON.parse(saved) as number | [Omit<Row, "ack">, string];
      const row =
        typeof parsed === "number"
          ? (this.trackedRows[parsed] as Row)
          : { ...parsed[0], ack: this.context.delivery.openLoose(parsed[1]) };
      const key = this.keyOf(row) ?? "";
      const stored = this.snapshot.get(key);
      const json = this.jsonOf(row, stored);
      const before = stored === undefined ? undefined : this.differencesOf(stored, json);
      if (before && isDoubted) yield this.tell(row, key, "same", undefined);
      else yield this.tell(row, key, stored === undefined ? "new" : before ? "changed" : "same", json, before);
    }
  }

  *gone(): Generator<Row | undefined> {
    const { context, snapshot, figures } = this;
    const mayHaveMissed = context.missedPages(this.missing());
    // A heading row has no key on any night. One more such row may be an item that has lost its key.
    const hasLostKeys = this.keylessRows > Number(snapshot.get(KEYLESS) ?? Infinity);
    let hidesKeyless = false;
    for (const [key, json, isDoubted] of snapshot.unseen()) {
      const [item, url, page, source] = JSON.parse(json) as Known;
      const mayBeKeyless = hasLostKeys && this.keylessPages.has(source);
      hidesKeyless ||= mayBeKeyless;
      if (isDoubted || mayBeKeyless || mayHaveMissed(source, page, url)) {
        figures.unseen++;
        yield undefined;
        continue;
      }
      const { crawl, startedAt: fetchedAt } = context.run;
      const facts: PageFacts = { url, page, source, crawl, fetchedAt, pageNumber: 1, depth: 0, status: 0 };
      const ack = context.delivery.openLoose(`gone ${digest(this.plan.name + key)}`);
      context.figures.added++;
      yield this.tell({ item, facts, ack, path: "", part: "" }, key, "gone", null);
    }
    if (!hidesKeyless) snapshot.edit(KEYLESS, String(this.keylessRows));
  }

  private *missing(): Generator<MissingItem> {
    for (const [, json] of this.snapshot.unseen()) {
      const [item, url, , source] = JSON.parse(json) as Known;
      const texts = Object.values(item).filter((value) => typeof value === "string" && /\p{L}/u.test(value));
      yield { source, url, texts: [...this.plan.key.map((name) => item[name]), ...texts].map(toText) };
    }
  }

  /** `edit` is what the snapshot becomes, if anything, once the row has gone where it goes. */
  private tell(
    row: Row,
    key: string,
    kind: ChangeKind,
    edit: string | null | undefined,
    before?: Item,
  ): Row | undefined {
    const { context, snapshot, plan, figures } = this;
    const moveOn = (): void => (edit === undefined ? undefined : snapshot.edit(key, edit));
    figures[kind]++;
    if (!plan.emit.has(kind)) {
      moveOn();
      return context.drop(row, kind === "same" ? "unchanged" : `it is ${kind}, which emit leaves out`);
    }
    if (kind !== "same" && figures.examples.length < EXAMPLES) figures.examples.push(this.exampleOf(row, kind, before));
    const identity = (): string => identityOfChange(plan.name, key, digest(kind + this.watchedIn(edit)));
    if (kind !== "same") row.ack = context.delivery.untilHandled(row.ack, identity, moveOn);
    else moveOn();
    row.item.change = kind;
    row.item.before = before ?? null;
    return row;
  }

  private watchedIn(json: string | null | undefined): string {
    const { fields, timeFields, downloadFields } = this.plan.watch;
    const { item, ranges } = versionIn(json ?? "[{}]");
    const names = fields ?? Object.keys(withoutHelpers(item)).filter((name) => !timeFields.has(name));
    return JSON.stringify(
      names.filter((name) => !downloadFields.has(name) && !ranges?.[name]).map((name) => item[name]),
    );
  }

  private exampleOf(
    { item, facts }: Row,
    change: ChangeKind,
    before: Item | undefined,
  ): ChangeFigures["examples"][number] {
    const shown = (values: Item, name: string): string => excerpt(toText(values[name]), 200);
    const fields = Object.keys(before ?? {}).map((name) => ({
      name,
      before: shown(before ?? {}, name),
      after: shown(item, name),
    }));
    return { change, key: this.labelOf(item), url: facts.url, fields };
  }

  private differencesOf(stored: string, json: string): Item | undefined {
    return differences(versionIn(stored), versionIn(json), this.plan.watch);
  }

  /** An item that lacks a download keeps the ones that it had. */
  private jsonOf({ item, facts, isIncomplete }: Row, stored: string | undefined): string {
    const old = isIncomplete && stored !== undefined ? (JSON.parse(stored) as Known)[0] : undefined;
    const kept = old && Object.entries(old).filter(([name]) => this.plan.watch.downloadFields.has(name));
    const known: Known = [
      kept ? { ...item, ...Object.fromEntries(kept) } : item,
      facts.url,
      facts.page,
      facts.source ?? "",
    ];
    const ranges = facts.roughDates && rangesOf(item, facts.roughDates, this.plan.watch);
    return JSON.stringify(ranges ? [...known, ranges] : known);
  }

  /** A key is compared as text, so that giving its field a type changes nothing. */
  private keyOf({ item, facts }: Row): string | undefined {
    const { key, watch } = this.plan;
    const values = key.map((name) => item[name]);
    if (values.every(isEmpty)) return undefined;
    const exact = JSON.stringify(values.map(toText));
    if (!this.mayHaveDatedKeys || this.snapshot.get(exact) !== undefined) return exact;
    const sources = key.map((name) => sourceOf(item, name, watch.inputs));
    const keys = lastingKeys(sources, facts.roughDates, (start) => this.snapshot.keysFrom(start));
    // A rougher date may stand for several old ones.
    for (const other of keys.slice(1)) this.snapshot.doubt(other);
    return keys[0] ?? exact;
  }

  private labelOf(item: Item): string {
    return excerpt(this.plan.key.map((name) => toText(item[name])).join(", "), 200);
  }
}
