// A login that lives in cookies. It is made again whenever a page shows that it has ended.
import type { LoginOptions } from "../extract/page-options.ts";
import { askLogin, logIn } from "./log-in.ts";
import { Condition } from "../base/waiting.ts";
import { failure, type Outcome } from "../tasks/task.ts";
import type { FetchRequest } from "./task-builder.ts";
import type { Fetched, Fetcher } from "./fetcher.ts";
import type { Host } from "../politeness/host.ts";

const MOST_LOGINS_A_PAGE = 5;
const LOGGED_OUT = "it asks for a login again, just after one";

function gapsOf(type: string, outcome: Outcome): string {
  return outcome.kind === "page" ? `${type} ${outcome.isEmpty} ${String(outcome.emptyFields)}` : "";
}

export class Session {
  /** While set, no page is begun: its reply could replace the new session's cookie. */
  renewal: Promise<boolean> | undefined;
  private readonly options: LoginOptions;
  private readonly place: string;
  private readonly fetcher: Fetcher;
  private readonly onRenewed: () => void;
  private readonly drained = new Condition();
  /** Whether each page type shows the `check` mark when logged in. */
  private readonly showsMark = new Map<string, boolean>();
  private readonly neverFilled = new Map<string, string[]>();
  private readonly usualGaps = new Set<string>();
  /** A page that showed the mark, by which to tell whether the session still lives. */
  private landing: string | undefined;
  private underWay = 0;

  constructor(options: LoginOptions, place: string, fetcher: Fetcher, onRenewed: () => void) {
    this.options = options;
    this.place = place;
    this.fetcher = fetcher;
    this.onRenewed = onRenewed;
  }

  async logIn(): Promise<void> {
    this.landing = (await logIn(this.options, this.place, this.fetcher)).landing;
  }

  async fetch(wanted: FetchRequest, turn?: Host): Promise<Fetched> {
    const type = wanted.job.kind === "page" ? wanted.job.type : "";
    for (let round = 0; ; round++) {
      while (this.renewal) await this.renewal;
      this.underWay++;
      const fetched = await this.fetcher
        .fetch(round === 0 ? wanted : { ...wanted, needsFresh: true }, round === 0 ? turn : undefined)
        .finally(() => {
          if (--this.underWay === 0) this.drained.notify();
        });
      const suspicion = this.suspicionAbout(fetched, type);
      if (!suspicion) return fetched;
      const hadEnded = await (this.renewal ??= this.renew());
      if (suspicion === "thin" && !hadEnded) return fetched;
      if (suspicion === "thin" && round > 0) return this.settleThin(wanted, type, fetched);
      if (
        (!hadEnded && !fetched.outcome.cached) ||
        (suspicion === "unmarked" && round > 0 && !this.showsMark.has(type))
      ) {
        if (suspicion === "unmarked" && !this.showsMark.has(type)) this.showsMark.set(type, false);
        return fetched.outcome.kind === "file"
          ? { ...fetched, outcome: failure("it leads to the login page") }
          : fetched;
      }
      if (round === MOST_LOGINS_A_PAGE) return { ...fetched, outcome: failure(LOGGED_OUT) };
    }
  }

  /**
   * A short session may have ended twice under the page, and where the login's page cannot be asked for again, every check
   * logs in anew. Only a fetch alone, just after a login, tells which. A gap that it still has is believed from then on.
   */
  private async settleThin(wanted: FetchRequest, type: string, thin: Fetched): Promise<Fetched> {
    while (this.renewal) await this.renewal;
    if (this.usualGaps.has(gapsOf(type, thin.outcome))) return thin;
    let fetched = thin;
    await (this.renewal = this.alone(async () => {
      await this.logIn();
      fetched = await this.fetcher.fetch({ ...wanted, needsFresh: true });
      const suspicion = this.suspicionAbout(fetched, type);
      if (suspicion === "thin") this.usualGaps.add(gapsOf(type, fetched.outcome));
      if (suspicion === "refused") fetched = { ...fetched, outcome: failure(LOGGED_OUT) };
      return true;
    }));
    return fetched;
  }

  private suspicionAbout(
    { outcome, request, redirected }: Fetched,
    type: string,
  ): "refused" | "unmarked" | "thin" | undefined {
    const session = outcome.kind === "page" ? outcome.session : undefined;
    if (session === "in") return void this.showsMark.set(type, true);
    const sentToLogin =
      redirected && (outcome.kind === "skipped" || request.url.split("?", 1)[0] === this.options.url.split("?", 1)[0]);
    const isUnreadable = outcome.kind === "failure" && outcome.status === 200;
    if (session === "out" || sentToLogin || isUnreadable || outcome.status === 401 || outcome.status === 403)
      return "refused";
    if (session === "unsure" && this.showsMark.get(type) !== false) return "unmarked";
    return this.isThin(type, outcome) ? "thin" : undefined;
  }

  /** A page with no mark may show an ended session only by what it lacks: its rows, or a field that others had. */
  private isThin(type: string, outcome: Outcome): boolean {
    if (outcome.kind !== "page" || outcome.cached) return false;
    const isFirst = !this.neverFilled.has(type);
    const neverFilled = this.neverFilled.get(type) ?? outcome.emptyFields;
    this.neverFilled.set(
      type,
      neverFilled.filter((name) => outcome.emptyFields.includes(name)),
    );
    const lacks = outcome.isEmpty || outcome.emptyFields.some((name) => isFirst || !neverFilled.includes(name));
    return lacks && !this.usualGaps.has(gapsOf(type, outcome));
  }

  /** Gives whether the session had ended. */
  private renew(): Promise<boolean> {
    return this.alone(async () => {
      const { outcome } = await askLogin(this.fetcher, { url: this.landing ?? this.options.url }, "check");
      const isAlive = outcome.kind === "login" && outcome.session === "in";
      if (!isAlive) await this.logIn();
      return !isAlive;
    });
  }

  /** Does the work of a renewal, with no page under way. */
  private async alone(work: () => Promise<boolean>): Promise<boolean> {
    while (this.underWay > 0) await this.drained.wait();
    const hadEnded = await work();
    this.renewal = undefined;
    this.onRenewed();
    return hadEnded;
  }
}
