// A worker is a function from a task to an outcome. Both are plain data, so that they can cross threads and machines.
import type { Note } from "../document/document.ts";
import type { Followed } from "../extract/follow.ts";
import type { Link } from "../extract/links.ts";
import type { Session } from "../extract/login.ts";
import type { Listing } from "../document/sitemap.ts";
import type { Outline } from "../extract/outline.ts";
import type { Head, HttpRequest, FailureKind } from "../http/messages.ts";
import type { PageFacts } from "../values/expression.ts";
import type { WebRequest } from "../values/url.ts";
import type { Item } from "../values/value.ts";

export interface BrowserCookie {
  name: string;
  value: string;
  domain: string;
  path: string;
  secure: boolean;
  httpOnly: boolean;
}

/** A reply as it came. `body` is in Base64. */
export interface RawReply extends Head {
  body: string;
}

export interface BrowserJob {
  /** As they were when the page came. */
  cookies: BrowserCookie[];
  /** Its scripts' redirects have come back to it, so they need what it stores, and are followed in its tab. */
  keepsTab?: boolean | undefined;
  /** It is to give an `Inspection` too. */
  inspects?: true | undefined;
}

/** What a browser made of a page. */
export interface Built {
  content: string;
  isJson: boolean;
  notes: Note[];
  /** Clicking or scrolling stopped at its limit. */
  isPartial: boolean;
}

/** A request that a page in the browser makes by itself. */
export interface BrowserRequest {
  kind: "document" | "script" | "style" | "data";
  request: WebRequest;
}

export interface Answer {
  reply?: RawReply | undefined;
  /** Why it was no success. */
  cause?: string | undefined;
  /** Its host is one of the crawl's. */
  isOwn: boolean;
  /** How long the server took to begin it. */
  latency?: number | undefined;
  /** We chose not to send it. */
  isRefused?: boolean | undefined;
  /** The way to the coordinator failed, so the page is worth another try. */
  isLost?: boolean | undefined;
}

/** Never throws. */
export type Ask = (asked: BrowserRequest) => Promise<Answer>;

export interface DataReply {
  request: WebRequest;
  text: string;
  isCaptured: boolean;
}

/** For `try` and `init`. */
export interface Inspection {
  /** A PNG, in Base64. */
  screenshot: string | undefined;
  /** The page's HTML before any script ran. */
  plain: string;
  data: DataReply[];
}

export interface PageJob extends Pick<Link, "roughDates"> {
  kind: "page";
  type: string;
  depth: number;
  pageNumber: number;
  carry?: Item | undefined;
  /** The request's own headers, without the crawl's. The next page inherits them. */
  headers?: WebRequest["headers"];
  /** The URL that was asked for, if it redirected here. */
  asked?: string | undefined;
  encoding?: string | undefined;
  /** A recording's time, so that its replay gives the same items. */
  now?: string | undefined;
  /** When the run began. */
  startedAt: string;
  /** It runs the user's code, and so stays on the coordinator's machine. */
  hasCode?: boolean | undefined;
  keepsReply?: boolean | undefined;
  /** It has been fetched already, to be rendered. */
  reply?: RawReply | undefined;
  browser?: BrowserJob | undefined;
  built?: Built | undefined;
}

export interface ImageJob {
  kind: "image";
  format: "jpeg" | "webp" | "original";
  quality: number;
  minWidth: number;
  minHeight: number;
  thumbs: Record<string, number[]>;
}

export interface FileJob {
  kind: "file";
  spool: string;
  /** The URL before any redirect, whose ending tells what was wanted. */
  asked: string;
}

export type Job =
  | PageJob
  | ImageJob
  | FileJob
  /** For a browser: a page of this type, or else something that a page asks for. */
  | { kind: "resource"; type?: string | undefined }
  | { kind: "robots" }
  | { kind: "sitemap" }
  | { kind: "login"; step: "form" | "check"; encoding?: string | undefined };

export interface Task {
  request: HttpRequest;
  job: Job;
}

export interface PageResult extends Pick<Followed, "links" | "unlinkedRows">, Pick<PageFacts, "roughDates"> {
  kind: "page";
  /** A JSON list: the coordinator logs it as it is. */
  items: string;
  /** For a page that is reused: where the state has those items already. */
  itemsRow?: number | undefined;
  count: number;
  next?: Link | undefined;
  otherNexts?: Link[] | undefined;
  /** What it says of its list: that it goes on, and how many rows it has. */
  hasMore?: boolean | undefined;
  total?: number | undefined;
  /** For a list that links to its like: the same for its first page under each of its addresses. */
  listName?: string | undefined;
  rowHashes?: string[] | undefined;
  rowIds?: string[] | undefined;
  passedOver?: string[] | undefined;
  notes: Note[];
  /** It may have more rows than were read. */
  isPartial?: boolean | undefined;
  /** Other pages are not to be judged by its outline. */
  mayBeWall?: true | undefined;
  fetchedAt: string;
  /** It has no row and no link, not even one that was ruled out. */
  isEmpty: boolean;
  /** The same, for a page that is no list, and so may not be empty. */
  blank: boolean;
  /** For a list that is empty, and for a few that are not, to compare it with. */
  outline?: Outline | undefined;
  /** For a page of a chain, or with rows: its markup goes on to its closing tags. Absent for a fragment. */
  isClosed?: boolean | undefined;
  /** It lacks them, and stops in the middle of a text or with a server's error. */
  breaksOff?: true | undefined;
  /** Its own pager leads to `next`. */
  listsNext?: boolean | undefined;
  /** For the second page by `param`: where its own pager has the second page, if that is elsewhere. */
  otherPager?: string | undefined;
  /** What `paginate.until` sees. */
  untilFields?: Item | undefined;
  fingerprint?: string | undefined;
  /** How many of the page type's selectors found something, and the fields of the others. */
  filled: number;
  emptyFields: string[];
  session?: Session | undefined;
  /** For `auto`, on the first page of its type. */
  origins?: Record<string, string> | undefined;
  /** For the expressions that run at the coordinator. */
  replyFacts?: Pick<PageFacts, "headers" | "cookies"> | undefined;
  /** For `reuse`: the headers that ask whether it has changed. */
  validators?: Record<string, string> | undefined;
}

export interface Picture {
  bytes: Uint8Array;
  ext: string;
}

export interface ImageResult extends Picture {
  kind: "image";
  width: number;
  height: number;
  thumbs: Record<string, Picture>;
  name?: string | undefined;
}

export interface FileResult {
  kind: "file";
  md5: string;
  size: number;
  ext: string;
  name?: string | undefined;
}

export interface Failure {
  kind: "failure";
  cause: string;
  failureKind: FailureKind;
  fix?: string | undefined;
}

export interface Skip {
  kind: "skipped";
  reason: string;
  /** It was to be had, but is a download, or is `wrong`: on another site, or of a type that no download has. */
  miss?: "download" | "wrong";
}

export type Result =
  | PageResult
  | ImageResult
  | FileResult
  | Failure
  | Skip
  /** `request` is there if a page in the browser has sent itself on, perhaps by a form. */
  | { kind: "redirect"; location: string; request?: WebRequest | undefined }
  | { kind: "resource" }
  | { kind: "robots"; text: string }
  | ({ kind: "sitemap" } & Listing)
  | {
      kind: "login";
      session: Session;
      submit?: WebRequest | undefined;
      clue?: string | undefined;
      token?: string | undefined;
    }
  /** The worker's machine is at fault, so the run must stop. */
  | { kind: "halt"; cause: string; fix?: string | undefined };

/** A page as it came. `content` is in Base64. */
export interface KeptReply extends Omit<WebRequest, "headers"> {
  status: number;
  contentType: string;
  forcedEncoding?: string | undefined;
  /** If the crawl reads them. */
  headers?: Head["headers"] | undefined;
  content: string;
  fetchedAt: string;
}

/** What the coordinator learns from a reply, whatever came of it. */
export interface Receipt {
  status?: number | undefined;
  latency?: number;
  size?: number;
  cached?: boolean | undefined;
  retryAfter?: string | undefined;
  /** Only for a page that may have gone wrong, or if it was asked for. */
  reply?: KeptReply | undefined;
  cookies?: [url: string, setCookie: string][] | undefined;
  /** For a resource. */
  raw?: RawReply | undefined;
  inspection?: Inspection | undefined;
  /** For a rendered page: the keys of its scripts' requests for data. */
  dataKeys?: string[] | undefined;
}

export type Outcome = Result & Receipt;

/** What a task under way has of its coordinator. */
export interface Line {
  /** For a page in the browser. */
  ask?: Ask | undefined;
  /** For a resource: the page that asked for it has been read. */
  signal?: AbortSignal | undefined;
}

/** Where tasks run: here, on threads, or on other machines. `run` settles once for each task, or never after `close`. */
export interface Transport {
  run(task: Task, line?: Line): Promise<Outcome>;
  close(): Promise<void>;
}

export function failure(cause: string, failureKind: FailureKind = "lasting", fix?: string): Failure {
  return { kind: "failure", cause, failureKind, fix };
}

/** The server says that there is no such thing. */
export function isGone({ status }: Receipt): boolean {
  return status === 404 || status === 410;
}

/** Whatever has waited for an outcome is old by then, and would keep its data until the next full collection. */
export function releaseData(outcome: Outcome): void {
  if (outcome.kind !== "page") return;
  outcome.items = "";
  outcome.links = [];
}
