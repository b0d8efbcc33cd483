// Whether a chain of next pages goes on, has ended, or is cut short by something that keeps us out.

export interface ChainEvidence {
  /** The page's address was counted up, so the site never said that it exists. */
  isGuessed: boolean;
  isFirst: boolean;
  /** 404 or 410, or a redirect that lost the page's number. */
  isMissing: boolean;
  /** It gave nothing, and had no rows to give. */
  isBlank: boolean;
  isWall: boolean;
  hasNext: boolean;
  /** How many of its rows and links no earlier page of the chain had: those taken, and those ruled out. */
  newRows: number;
  newRuledOut: number;
  /** What the page before left. */
  staleness: number;
}

export type ChainVerdict = { kind: "read"; staleness: number | undefined } | { kind: "ended" } | { kind: "blocked" };

const [FEW, MOST_STALENESS] = [5, 1000];

/** A page that is `read` leads on only if it has a `staleness`. */
export function judgeChain(page: ChainEvidence): ChainVerdict {
  const mayNotExist = page.isGuessed && !page.isFirst;
  if (page.isWall) return { kind: "blocked" };
  if (page.isMissing) return { kind: mayNotExist ? "ended" : "blocked" };
  // An empty page may have a few new links that are ruled out for ever, such as advertisements.
  const raised = page.staleness + (page.isGuessed && page.newRuledOut < FEW ? MOST_STALENESS / FEW : 1);
  const staleness = page.newRows > 0 ? 0 : page.newRuledOut > 0 && raised <= MOST_STALENESS ? raised : undefined;
  if (page.isBlank && !(page.hasNext && (staleness !== undefined || !page.isGuessed)))
    return { kind: mayNotExist ? "ended" : "blocked" };
  return staleness === undefined && !page.isFirst ? { kind: "ended" } : { kind: "read", staleness };
}
