import { BUCKET_SCHEMES } from "../../stores/open.ts";
import * as o from "../../schema/options.ts";

export const mediaOptions = (noun: "image" | "file") => ({
  store: o.filledText({
    description: ["A folder", ...BUCKET_SCHEMES.map((scheme) => `\`${scheme}://bucket/prefix\``)].join(", or ") + ".",
  }),
  field: o.filledText({ description: "The field that holds a URL, or a list of them.", default: `${noun}_urls` }),
  into: o.filledText({ description: "The field for the list of what was stored.", default: `${noun}s` }),
  path: o.filledText({
    description:
      "A template over the item and `$file` (`url`, `sha1` of the URL, `md5` of the content, `name`, `ext`, `index` from 1). What it inserts is made a safe file name.",
    default: "full/{{ $file.sha1 }}.{{ $file.ext }}",
  }),
  expires: o.duration({ description: `A stored ${noun} younger than this is not fetched again.`, default: "90d" }),
  required: o.flag({ description: `Drops an item that is left with no ${noun}.` }),
});
