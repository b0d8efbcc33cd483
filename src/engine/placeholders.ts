// The item of an `optional` row whose page cannot be had: its carried fields, and the page's own left empty.
import { digest } from "../base/hash.ts";
import { emptyValueOf } from "../extract/fields.ts";
import type { Link } from "../extract/links.ts";
import { mapSite, type PageShape, type SiteSpec } from "../extract/page-graph.ts";
import type { IncrementalState } from "../state/incremental-state.ts";
import { asLogged, type ItemLog } from "../state/item-log.ts";
import { lastingKeys } from "../values/dates/undated.ts";
import type { PageFacts } from "../values/expression.ts";
import type { Item, Value } from "../values/value.ts";

type Row = Pick<Link, "to" | "carry" | "roughDates">;

/** Each method gives the item's log entry, or nothing if `once` has it from an earlier run. */
export class Placeholders {
  private readonly site: SiteSpec;
  private readonly shapes: Map<string, PageShape>;
  private readonly log: ItemLog;
  private readonly incremental: IncrementalState;

  constructor(site: SiteSpec, log: ItemLog, incremental: IncrementalState) {
    this.site = site;
    this.shapes = mapSite(site);
    this.log = log;
    this.incremental = incremental;
  }

  /** For a row with no link that may be followed. Later runs know it by its values. */
  forRow(row: Row, facts: PageFacts): number | undefined {
    return this.add(row, facts, undefined, false);
  }

  /** Once it is delivered, it counts as the page, unless that has links which a later run may yet follow. */
  forPage(link: Link, facts: PageFacts, mayComeLater: boolean): number | undefined {
    return this.add(link, facts, this.site.pages[link.to]?.follow ? undefined : link, mayComeLater);
  }

  private keyOf(values: Value, roughDates: Row["roughDates"]): string {
    const [key] = lastingKeys(values, roughDates, (start) => this.incremental.keysFrom(start));
    return key ?? digest(JSON.stringify(values));
  }

  private add(
    { to, carry, roughDates }: Row,
    facts: PageFacts,
    page: Link | undefined,
    isIncomplete: boolean,
  ): number | undefined {
    const { fields = {}, once: isOnce } = this.site.pages[to] ?? {};
    const rowKey = isOnce ? this.keyOf([to, carry ?? null], roughDates) : undefined;
    if (rowKey !== undefined && this.incremental.earlierVisit(rowKey)) return undefined;
    const once = rowKey === undefined ? undefined : { key: page?.key ?? rowKey, variant: page?.variant };
    const blank = Array.from(this.shapes.get(to)?.columns.keys() ?? [], (name) => [name, emptyValueOf(fields[name])]);
    const items = asLogged([{ ...(Object.fromEntries(blank) as Item), ...carry }]);
    const entry = this.log.append(
      { facts: { ...facts, page: to, roughDates }, isPlaceholder: true, isIncomplete, once },
      items,
    );
    if (once) this.incremental.addPage(once.key, once.variant, entry, { links: [] });
    return entry;
  }
}
