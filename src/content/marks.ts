// What an element says of itself, by its tag, its role and the words in its class and id.
import type { Element } from "../document/tree/nodes.ts";

/** The site's frame, around every page. */
export const FRAME = 1 << 0;
/** Something beside the content: other pages, offers, tools. */
export const BESIDE = 1 << 1;
/** What readers have added. */
export const COMMENTS = 1 << 2;
/** A note about the content: a byline, a caption, a date. */
export const NOTE = 1 << 3;
export const CONTENT = 1 << 4;
/** The body of one article or post. */
export const BODY = 1 << 5;
/** It holds no text for a reader. */
export const CONTROL = 1 << 6;

/** It may be one post of a thread. */
export const POST = 1 << 7;

/** It lies over the page, as a consent dialog does, and is never the content however much it says. */
export const OVERLAY = 1 << 8;
export const FINE_PRINT = 1 << 9;
/** Under a post it is no content. In a manual it is a function's. */
export const SIGNATURE = 1 << 10;
export const CONTENTS = 1 << 11;

function tableOf(groups: [mark: number, words: string][]): Map<string, number> {
  return new Map(groups.flatMap(([mark, words]) => words.split(/\s+/).map((word) => [word, mark] as const)));
}

const BY_TAG = tableOf([
  [FRAME, "nav footer menu"],
  [BESIDE, "aside noscript"],
  [OVERLAY, "dialog"],
  [NOTE, "figcaption"],
  [FINE_PRINT, "small"],
  [CONTENT, "main article"],
  [CONTROL, "svg button select textarea input label video audio canvas object embed map"],
]);

const BY_ROLE = tableOf([
  [FRAME, "navigation banner contentinfo menu menubar search toolbar tooltip"],
  [OVERLAY, "dialog alertdialog"],
  [FINE_PRINT, "button status alert"],
  [BESIDE, "complementary"],
  [CONTENT, "main article"],
]);

const BY_PROPERTY = tableOf([
  [BODY, "articleBody"],
  [POST, "text"],
]);

const BY_WORD = tableOf([
  [
    FRAME,
    `nav navbar navheader navfooter navlinks navigation navi menu megamenu submenu topbar masthead footer breadcrumb breadcrumbs crumbs
    modal popup overlay drawer skip toolbar pagination pager paging copyright login signin minicart offcanvas tooltip dropdown`,
  ],
  [
    BESIDE,
    `sidebar aside rail related recommended recommendations recirculation recirc popular trending promo newsletter subscribe
    subscription signup share sharing sharedaddy social ad ads advert advertisement advertising sponsor sponsored recent filter
    filters facet facets feedback cta print prev next`,
  ],
  [BESIDE | CONTENTS, "toc"],
  [SIGNATURE, "signature"],
  [OVERLAY, "cookie cookies consent gdpr"],
  [COMMENTS, "comment comments commentlist disqus respond replies reviews"],
  [FINE_PRINT, "disclaimer disclaimers legal btn button actions"],
  [NOTE, "username byline author bio meta caption credit credits tags date dateline timestamp"],
]);

/** A class such as `has-sidebar` or `tag-social` tells of something else than its element. */
const ABOUT_OTHERS =
  /^(has|no|not|with|without|is|show|hide|tag|category|author|topic|format|section|layout|enable|disable)[-_](?!bio|box|info|card|name|meta)|[:[]/;
const BODY_NAME = /(article|entry|post|story|news|blog|markdown|main)[-_]*(body|content|text)|^prose$/i;
const POST_NAME =
  /^(post|message|comment|reply|answer)$|(post|message|msg|comment|reply|answer)[-_]*(body|content|text|message)$/i;
const FOR_SCREEN_READERS =
  /^(sr-only|screen-?reader(-text|-only)?|visually-?hidden|headerlink|hash-link|mw-editsection|noprint)$/;
/** Manuals put these parts of their text into an `aside`. */
const REMARK = /note\b|admonition|callout|warning|caution|\btip\b/;
const MOST_NAMES = 20_000;

/** Pages repeat their class names, and so do a site's other pages. */
const marksByName = new Map<string, number>();

function marksOfName(name: string): number {
  if (FOR_SCREEN_READERS.test(name)) return CONTROL;
  if (name === "widget") return BESIDE;
  if (ABOUT_OTHERS.test(name) || /embed/i.test(name)) return 0;
  const words = name
    .replaceAll(/(?<=[a-z])(?=[A-Z])/g, " ")
    .toLowerCase()
    .split(/[^a-z\d]+/);
  const marks = words.reduce((all, word) => all | (BY_WORD.get(word) ?? 0), 0);
  return (marks || (BODY_NAME.test(name) ? BODY : 0)) | (POST_NAME.test(name) ? POST : 0);
}

function marksOfNames(names: string | undefined): number {
  if (!names) return 0;
  let marks = marksByName.get(names);
  if (marks !== undefined) return marks;
  marks = names.split(/\s+/).reduce((all, name) => all | marksOfName(name), 0);
  if (marksByName.size >= MOST_NAMES) marksByName.clear();
  // A copy, since a part of the page would keep all of it in memory.
  if (names.length < 200) marksByName.set(Buffer.from(names).toString(), marks);
  return marks;
}

export function marksOf(element: Element): number {
  const isRemark =
    element.name === "aside" && REMARK.test(`${element.attribute("class")} ${element.attribute("role")}`);
  const marks = isRemark ? 0 : (BY_TAG.get(element.name) ?? 0);
  if (!element.hasAttributes || element.name === "body" || element.name === "html") return marks;
  // A section's id is often made from its heading, which may say anything.
  const id = /^(section|h\d|a|span|dt)$/.test(element.name) ? undefined : element.attribute("id");
  return (
    marks |
    (BY_ROLE.get(element.attribute("role") ?? "") ?? 0) |
    (BY_PROPERTY.get(element.attribute("itemprop") ?? "") ?? 0) |
    marksOfNames(element.attribute("class")) |
    marksOfNames(id)
  );
}
