import * as o from "../schema/options.ts";

export const KEY_CODES = {
  Enter: 13,
  Tab: 9,
  Escape: 27,
  Space: 32,
  Backspace: 8,
  Delete: 46,
  ArrowDown: 40,
  ArrowUp: 38,
  ArrowLeft: 37,
  ArrowRight: 39,
  PageDown: 34,
  PageUp: 33,
  Home: 36,
  End: 35,
};

const stepKeys = o.keys(
  {
    fill: o.filledText({ description: "Selects a text box, and types `with` into it." }),
    choose: o.filledText({ description: "Selects a `select`, and chooses the option whose value or text is `with`." }),
    with: o.scalar({ description: "A template over the carried fields." }),
    click: o.filledText({ description: "Selects what to click, once." }),
    press: o.choice(Object.keys(KEY_CODES), { description: "A key to press where the focus is." }),
    waitFor: o.filledText({ description: "A selector that must match before the next step." }),
  },
  o.exactlyOne("fill", "choose", "click", "press", "waitFor"),
);

export const renderKeys = o.keys({
  waitFor: o.filledText({
    description: "A selector that must match before anything else is done. Default: wait until the page is at rest.",
  }),
  steps: o.list(stepKeys, {
    minItems: 1,
    description: "What to do on the page, once each, before `click` and `scroll`.",
  }),
  click: o.oneOrList(o.filledText(), {
    description: "Selectors to click in turn, each until it is gone or changes nothing.",
  }),
  maxClicks: o.count({
    description: "Stops after this many clicks on one button. Default: the page fails if 100 are not enough.",
  }),
  scroll: o.shaped<boolean | number>({
    type: ["boolean", "integer"],
    minimum: 1,
    description:
      "Scrolls until the page has loaded more this many times; `true` goes on until nothing more loads, and fails the page if 100 times are not enough.",
  }),
  capture: o.filledText({
    description:
      "A pattern. The page is read as JSON: the list of the replies to its scripts' requests whose URL matches.",
  }),
  deny: o.oneOrList(o.filledText(), {
    description: "Patterns. The page's requests whose URL matches one are not sent.",
    expected: "a regular expression, or a list of them",
  }),
});

export type RenderOptions = o.Static<typeof renderKeys>;
