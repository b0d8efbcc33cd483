import { expect, test } from "vitest";
import { judgeChain } from "../src/engine/chain-verdict.ts";

const TRAIL = { rows: 10, mostRows: 10, idle: 0, isListed: false, wasListed: false };
const FULL = {
  paging: "counted",
  reply: "page",
  isLast: false,
  hasNext: true,
  listsNext: false,
  rows: 10,
  newRows: 10,
  newRuledOut: 0,
  isNewSinceResume: false,
  isJson: false,
};
const REPEATS = { newRows: 0 };
const empty = (kind, more = {}) => ({
  rows: 0,
  newRows: 0,
  likeness: { kind, hasHolder: false, isBare: false, ...more },
});
const [LINKED, CURSOR] = [{ paging: "linked" }, { paging: "cursor", isJson: true }];

test.for([
  ["new rows", {}, {}, "read on"],
  ["new rows and no next page", { hasNext: false }, {}, "read"],
  ["until holds", { isLast: true }, {}, "read"],
  ["until holds for a failure", { reply: "failed", isLast: true }, {}, "ended"],
  ["repeats that say there is more, and lead back", { ...REPEATS, ...CURSOR, isCircular: true }, {}, "blocked"],
  ["a failure", { reply: "failed" }, {}, "blocked"],
  ["404, counted", { reply: "gone" }, {}, "ended"],
  ["404, though the pager led there", { reply: "gone" }, { isListed: true }, "blocked"],
  ["404, linked", { ...LINKED, reply: "gone" }, {}, "blocked"],
  ["an empty first page", empty("empty"), undefined, "read"],
  ["the frame alone, counted", empty("empty"), {}, "ended"],
  ["the frame alone, linked", { ...LINKED, ...empty("empty") }, {}, "blocked"],
  ["some other page", empty("other"), { rows: 3 }, "blocked"],
  ["a remark in the frame", empty("remark"), {}, "unsure"],
  ["a remark, where there is no frame", empty("remark", { isBare: true }), {}, "ended"],
  ["a remark where the pager led", empty("remark"), { isListed: true }, "blocked"],
  ["another heading", empty("changed"), {}, "blocked"],
  ["another heading after a short page", empty("changed"), { rows: 3 }, "unsure"],
  ["another heading after the pager's end", empty("changed"), { wasListed: true }, "unsure"],
  ["an empty list and no cursor", { ...CURSOR, ...empty("empty"), hasNext: false }, {}, "ended"],
  ["an empty list and a cursor", { ...CURSOR, ...empty("empty") }, {}, "repeats on"],
  ["cursors without end", { ...CURSOR, ...empty("empty") }, { idle: 1000 }, "endless"],
  ["repeats, counted", REPEATS, {}, "ended"],
  ["repeats after a resume", { ...REPEATS, isNewSinceResume: true }, { idle: 5 }, "repeats on"],
  ["repeats, linked", { ...LINKED, ...REPEATS }, {}, "repeats on"],
  ["repeats again and again, linked", { ...LINKED, ...REPEATS }, { idle: 2 }, "blocked"],
  ["a short last page again and again, linked", { ...LINKED, ...REPEATS, rows: 3 }, { idle: 2 }, "ended"],
  ["a redirect to the first page, counted", { reply: "moved" }, {}, "ended"],
  ["a redirect to the first page, linked", { ...LINKED, ...REPEATS, reply: "moved" }, {}, "blocked"],
  ["a full page that is ruled out", { ...REPEATS, newRuledOut: 10 }, {}, "read on"],
  ["two advertisements", { ...REPEATS, rows: 2, newRuledOut: 2 }, {}, "read"],
])("%s", ([, page, trail, expected]) => {
  const { kind, leadsOn } = judgeChain({ ...FULL, ...page, trail: trail && { ...TRAIL, ...trail } });
  expect(leadsOn ? `${kind} on` : kind).toBe(expected);
});
