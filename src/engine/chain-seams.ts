// Whether a list's pages join up: a page may have rows of the pages before, or rows may lie between the two.
import type { PaginateOptions } from "../extract/page-options.ts";
import { countUp } from "../extract/request.ts";
import type { Place } from "../schema/place.ts";
import type { ChainStore } from "../state/chain-store.ts";
import type { PageRequest } from "../state/frontier.ts";
import { type Failure, failure, type Outcome, type PageResult } from "../tasks/task.ts";
import type { WebRequest } from "../values/url.ts";
import { formatCount } from "../values/units.ts";

/** So many different rows, in the same order, are no coincidence. */
const SURE_OVERLAP = 3;
/** No site caps its pages below this. */
const LEAST_CAP = 10;
const MOST_LAST_ROWS = 200;

export type Refetch = (request: WebRequest) => Promise<Outcome>;

/** The names of a page's rows, if they tell its rows apart. Otherwise a row that comes again may be another. */
function distinctRowsOf({ rowHashes = [], count }: PageResult): string[] {
  const rows = rowHashes.slice(0, count);
  return new Set(rows).size === rows.length ? rows : [];
}

export function lastRowsOf(page: PageResult): string[] {
  return page.rowIds ? [] : distinctRowsOf(page).slice(-MOST_LAST_ROWS);
}

/** How many of the page's first rows ended the page before, since the list has moved on or a cursor includes its row. */
async function overlapOf(
  { trail }: PageRequest,
  page: PageResult,
  isCursor: boolean,
  refetch: Refetch,
): Promise<number> {
  const { lastRows = [], previous } = trail ?? {};
  const start = lastRows.indexOf(page.rowHashes?.[0] ?? "");
  if (start < 0 || !previous) return 0;
  const [shared, rows] = [lastRows.slice(start), distinctRowsOf(page)];
  if (shared.some((row, index) => row !== rows[index])) return 0;
  if (shared.length >= SURE_OVERLAP || isCursor) return shared.length;
  // A twin would still be on the page before.
  const before = await refetch(previous);
  const hasMoved = before.kind === "page" && !before.isEmpty && !before.rowHashes?.includes(shared[0] ?? "");
  return hasMoved ? shared.length : 0;
}

interface List {
  chain: number;
  chains: ChainStore;
  options: PaginateOptions;
  place: Place;
  refetch: Refetch;
}

/** The places of the page's items that its list has given before. */
export async function repeatsOn(
  request: PageRequest,
  page: PageResult,
  isCursor: boolean,
  { chain, chains, refetch }: List,
): Promise<number[]> {
  const { rowIds } = page;
  if (!rowIds) return [...Array.from({ length: await overlapOf(request, page, isCursor, refetch) }).keys()];
  if (chains.countNew(chain, rowIds) === rowIds.length) return [];
  return rowIds.flatMap((id, at) => (chains.countNew(chain, [id]) === 0 ? at : []));
}

/** If there is a sign that `step` or `first` passes over rows, asks for where they would be. `page` is absent past the end. */
export async function gapBefore(
  request: PageRequest,
  page: PageResult | undefined,
  { chain, chains, options, place, refetch }: List,
): Promise<Failure | undefined> {
  const { trail: { taken = 0, total = 0 } = {}, pageNumber = 1, to, url, method, headers, body } = request;
  const { param, step = 1 } = options;
  if (param === undefined || taken === 0) return undefined;
  const hasOnlyNewRows = async (back: number, most: number): Promise<boolean> => {
    const found = await refetch(countUp({ url, method, headers, body }, param, { first: 0, step: -back }, place));
    const rows = found.kind === "page" ? (found.rowHashes ?? []).slice(0, most) : [];
    return rows.length > 0 && !page?.rowHashes?.includes(rows[0] ?? "") && chains.countNew(chain, rows) === rows.length;
  };
  const lacksRows = !page && total > taken;
  if (
    pageNumber === 2 &&
    taken >= LEAST_CAP &&
    taken < step &&
    (page ?? lacksRows) &&
    (await hasOnlyNewRows(step - taken, 1))
  )
    return failure(
      `the page before had only ${formatCount(taken, "row")}, so a step of ${step} passes over others`,
      "lasting",
      `Set step: ${taken} in ${to}'s paginate.`,
    );
  if (lacksRows && step === 1 && options.first === undefined && (await hasOnlyNewRows(pageNumber - 1, Infinity)))
    return failure(
      `the list has ${formatCount(total, "row")}, and those of ${param}=1 were passed over`,
      "lasting",
      `The site counts from 0. Set first: 0 in ${to}'s paginate.`,
    );
  return undefined;
}
