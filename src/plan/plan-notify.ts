// `notify`: who is told how a run has ended.
import * as o from "../schema/options.ts";
import type { Place } from "../schema/place.ts";
import type { Evaluate } from "../values/expression.ts";
import { compileValue } from "../values/template.ts";
import { isWebUrl } from "../values/url.ts";
import { toList, type Value } from "../values/value.ts";

export type RunEvent = "failed" | "finished" | "items";

export interface Webhook {
  url: string;
  on: RunEvent[];
  /** Makes the body from `text` and `report`. */
  json: Evaluate | undefined;
}

const address = (): ReturnType<typeof o.filledText> =>
  o.filledText({ description: "The URL to POST to. It is treated as a secret." });

const webhook = o.keys(
  {
    url: address(),
    on: o.choices<RunEvent>(["failed", "finished", "items"], {
      description:
        "`failed`: also when an error stopped the run. `items`: it finished, and the last export got some. Default: `failed`.",
    }),
    json: o.table(o.shaped<Value>({}), {
      description: "The body to send. Its templates can read `text` and `report`.",
    }),
  },
  { required: ["url"] },
);

export const notifySchema = o.either([address(), webhook, o.list(o.either([address(), webhook]))], {
  description: 'Webhooks that get `{ "text": …, "report": … }` when a run has ended.',
  expected: "a URL, a table with url, or a list of those",
});

export function planWebhooks(notify: o.Static<typeof notifySchema> | undefined, place: Place): Webhook[] {
  return place.members(notify).map(([written, at]) => {
    const { url, on = "failed", json } = typeof written === "string" ? { url: written } : written;
    if (!isWebUrl(URL.parse(url)))
      (typeof written === "string" ? at : at.at("url")).report(
        "A webhook is a URL that starts with http:// or https://.",
      );
    return {
      url,
      on: toList(on),
      json: json && compileValue(json, at.at("json"), { fields: new Set(["text", "report"]) }),
    };
  });
}
