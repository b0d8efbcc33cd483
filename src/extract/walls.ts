// Tells a page that keeps us out from one that merely has nothing on it.
import type { Document } from "../document/document.ts";
import type { Element } from "../document/tree/nodes.ts";
import { visibleText } from "../document/tree/text.ts";

export interface Signs {
  /** What a wall has, though a site may have it on every page too: a password field, or a captcha's words. */
  all: string[];
  /** It says that the list is empty, so whatever else it has is beside the point. */
  saysEmpty?: boolean;
  /** The one that the page is all about. */
  headline?: string | undefined;
}

const PASSWORD = "a password field";
const CHALLENGE =
  /captcha|are you (?:a )?(?:human|robot)|not a robot|verify (?:that )?you are|security check|unusual traffic|access denied|just a moment|too many requests|(?:人机|访问|安全)验证|请输入验证码/gi;
const LOGIN = /\b(log|sign)[ -]?[io]n\b|anmeld|connexion|iniciar sesi|登录|ログイン/i;
const WIDGET = /\b(g-recaptcha|h-captcha|cf-turnstile)\b/;
const NO_RESULTS =
  /\bno (more )?(results|items|products|matches|posts|entries)\b|nothing (was )?found|没有(找到|更多)|暂无/i;
const LONGEST_WALL = 1500;

export function asksForPassword(page: Document): boolean {
  return page.named("input").some((element) => element.attribute("type")?.toLowerCase() === "password");
}

function isHidden(element: Element | null): boolean {
  if (!element) return false;
  const style = `${element.attribute("class")} ${element.attribute("style")}`;
  return (
    element.attribute("hidden") !== undefined ||
    /\b(modal|hidden|display: *none)\b/.test(style) ||
    isHidden(element.parent)
  );
}

export function signsOn(page: Document): Signs {
  if (page.syntax !== "html") return { all: [] };
  const textIn = (tags: RegExp): string =>
    page.elements
      .filter((element) => tags.test(element.name) && !isHidden(element))
      .map((element) => visibleText(element))
      .join(" ");
  const wordsIn = (text: string): string[] => [...new Set(text.toLowerCase().match(CHALLENGE))];
  const [text, headings] = [textIn(/^(title|body)$/), textIn(/^(title|h1|h2)$/)];
  const password = asksForPassword(page) ? [PASSWORD] : [];
  const widget = page.elements.some((element) => WIDGET.test(element.attribute("class") ?? "")) ? ["a widget"] : [];
  const [headline] =
    text.length > LONGEST_WALL ? [] : [...(LOGIN.test(headings) ? password : []), ...wordsIn(headings)];
  return { all: [...password, ...widget, ...wordsIn(text)], headline, saysEmpty: NO_RESULTS.test(text) };
}

export function describeWall(sign: string): { cause: string; fix: string } {
  return sign === PASSWORD
    ? { cause: "the site asks for a login", fix: "A login section in the crawl file can fill in its form." }
    : { cause: "the site shows a captcha or a block page", fix: "Slow down with http.delay, and try again later." };
}
