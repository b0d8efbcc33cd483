// A robots.txt, with its patterns and our URLs spelled alike, as RFC 9309 asks. The library leaves brackets and stars as they are.
import robotsParser from "robots-parser";

export interface RobotsFile {
  /** In seconds. */
  delay: number;
  allows: (url: string) => boolean;
}

const escaped = (char: string): string => `%${char.charCodeAt(0).toString(16)}`;

/** The lines that make up groups, with the slips that search engines forgive put right. Any other line would end a group. */
function groupLines(text: string): string {
  const lines = text.matchAll(/^[ \t]*(?:(user[ _-]?agent)|(dis+al+ow)|(allow|crawl-delay))(?:[ \t]*:|[ \t])(.*)/gim);
  return Array.from(lines, ([, agent, disallow, other, value]) => {
    return `${agent ? "user-agent" : disallow ? "disallow" : other}:${value}\n`;
  }).join("");
}

export function readRobots(origin: string, written: string, token: string): RobotsFile {
  const text = groupLines(written);
  const robots = robotsParser(`${origin}/robots.txt`, text.replaceAll(/[[\]]/g, escaped));
  // Most URLs begin like no rule, which is quick to see.
  const starts = Array.from(text.matchAll(/^disallow:[ \t]*(?=[^\s#])(\/[\w/.-]*)?/gm), ([, start = ""]) => start);
  const allows = (url: string): boolean => {
    const path = url.indexOf("/", origin.length);
    if (!url.includes("%") && !starts.some((start) => url.startsWith(start, path))) return true;
    const { origin: own, pathname, search } = new URL(url);
    return robots.isAllowed(own + (pathname + search).replaceAll(/[[\]*]/g, escaped), token) !== false;
  };
  return {
    delay: robots.getCrawlDelay(token) ?? 0,
    allows: starts.length > 0 ? allows : () => true,
  };
}
