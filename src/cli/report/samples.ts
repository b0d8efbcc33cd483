// The report's sample items, with their pictures embedded.
import { buffer } from "node:stream/consumers";
import type { Report } from "../../run/report.ts";
import { openStore } from "../../stores/open.ts";
import { excerpt, isEmpty, isTable, type Item, toList, toText, type Value } from "../../values/value.ts";
import { type Html, html } from "./html.ts";

const PICTURES_AN_ITEM = 3;

async function embedded(store: string, path: string): Promise<Html[]> {
  try {
    const { default: sharp } = await import("sharp");
    const bytes = await sharp(await buffer((await openStore(store)).read(path)))
      .autoOrient()
      .resize(360, 240, { fit: "inside", withoutEnlargement: true })
      .webp()
      .toBuffer();
    return [html`<img alt="" src="data:image/webp;base64,${bytes.toString("base64")}" />`];
  } catch {
    // A picture that has since been moved is no reason to lose the report.
    return [];
  }
}

function shown(value: Value): Html {
  if (isEmpty(value)) return html`<i>empty</i>`;
  if (!Array.isArray(value)) return html`${excerpt(toText(value), 200)}`;
  return html`${excerpt(toText(isTable(value[0]) && "checksum" in value[0] ? value[0].path : value[0]), 90)}${value.length > 1 ? html` <i>and ${value.length - 1} more</i>` : []}`;
}

export function sampleCards({ samples, stages }: Report): Promise<Html[]> {
  const stores = stages.flatMap(({ media }) => (media?.isImages ? [media] : []));
  const card = async (item: Item): Promise<Html> => {
    const stored = stores.flatMap(({ store, into }) =>
      toList(item[into])
        .filter(isTable)
        .map((image) => ({ store, path: toText(image.path) })),
    );
    const pictures = (
      await Promise.all(stored.slice(0, PICTURES_AN_ITEM).map(({ store, path }) => embedded(store, path)))
    ).flat();
    const fields = Object.entries(item).map(
      ([name, value]) =>
        html`<dt>${name}</dt>
          <dd>${shown(value)}</dd>`,
    );
    return html`<article>
      ${pictures.length > 0 ? html`<div class="pictures">${pictures}</div>` : []}
      <dl>${fields}</dl>
    </article>`;
  };
  return Promise.all(samples.map(card));
}
