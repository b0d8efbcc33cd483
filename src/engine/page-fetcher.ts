// Fetches a crawl's pages and media, within its login's session if it has one.
import type { Host } from "../politeness/host.ts";
import type { PageRequest } from "../state/frontier.ts";
import type { Job } from "../tasks/task.ts";
import type { SiteSpec } from "../extract/page-graph.ts";
import { type Fetched, Fetcher, type FetcherParts } from "./fetcher.ts";
import { logIn } from "./log-in.ts";
import { Session } from "./session.ts";
import type { FetchRequest } from "./task-builder.ts";
import { TokenSession } from "./token-session.ts";

interface PageFetcherSpec {
  site: SiteSpec;
  keepSecret: (secret: string) => void;
}

export interface PageFetcherParts extends Omit<FetcherParts, "token">, Pick<FetchRequest, "inspects"> {
  startedAt: string;
  now?: string | undefined;
}

export class PageFetcher {
  readonly fetcher: Fetcher;
  private readonly spec: PageFetcherSpec;
  private readonly parts: PageFetcherParts;
  private session: Session | TokenSession | undefined;
  private token: string | undefined;

  constructor(spec: PageFetcherSpec, parts: PageFetcherParts) {
    this.spec = spec;
    this.parts = parts;
    this.fetcher = new Fetcher({ ...parts, token: () => this.token });
  }

  get isRenewing(): boolean {
    return this.session?.renewal !== undefined;
  }

  async logIn(): Promise<void> {
    const { fetcher, spec } = this;
    const { scope, politeness } = this.parts;
    const { login, locations } = spec.site;
    if (!login || this.parts.cache?.mode === "offline") return;
    const place = locations.login ?? "login";
    const onRenewed = (): void => politeness.pumpSoon();
    const renew = async (): Promise<void> => {
      this.token = (await logIn(login, place, fetcher)).token;
      spec.keepSecret(this.token ?? "");
    };
    this.session =
      login.token === undefined
        ? new Session(login, place, fetcher, onRenewed)
        : new TokenSession({ fetcher, scope, renew, onRenewed });
    await this.session.logIn();
  }

  /** Fetches and reads one page, and records nothing. */
  fetchPage(
    request: PageRequest,
    turn?: Host,
    {
      needsFresh,
      unlessMatches,
      inspects = this.parts.inspects,
    }: Pick<FetchRequest, "needsFresh" | "unlessMatches" | "inspects"> = {},
  ): Promise<Fetched> {
    const { to: type, depth, pageNumber = 1, carry, roughDates, referer, isStart, keepsReply } = request;
    const { now, startedAt } = this.parts;
    const hasCode = this.spec.site.typesWithCode.includes(type) || undefined;
    const job: Job =
      request.sitemap === undefined
        ? { kind: "page", type, depth, pageNumber, carry, roughDates, now, startedAt, hasCode, keepsReply }
        : { kind: "sitemap" };
    return (this.session ?? this.fetcher).fetch(
      {
        request,
        job,
        referer,
        isStart,
        needsFresh,
        unlessMatches,
        renders: Boolean(this.spec.site.pages[type]?.render),
        inspects,
      },
      turn,
    );
  }

  /** The crawl's own hosts may keep their media behind the login too. */
  fetchMedia(wanted: FetchRequest): Promise<Fetched> {
    const { session, fetcher } = this;
    const { scope } = this.parts;
    return (session && scope.trusts(URL.parse(wanted.request.url)?.hostname ?? "") ? session : fetcher).fetch(wanted);
  }
}
