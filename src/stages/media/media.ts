// What `images` and `files` share: from an item's URLs to stored files and a list that describes them.
import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { unescape as unescapeBytes } from "node:querystring";
import { portablePath } from "../../base/files.ts";
import { BUCKET_SCHEMES, openStore, schemeOf } from "../../stores/open.ts";
import { safeName, safePath } from "../../stores/safe-path.ts";
import { digest, hex } from "../../base/hash.ts";
import { checkField } from "../../values/names.ts";
import { PlacedProblem } from "../../schema/place.ts";
import { cannot } from "../../base/problem.ts";
import { tally } from "../../values/tally.ts";
import { evaluateParts, parseTemplate } from "../../values/template.ts";
import { amountOf } from "../../values/units.ts";
import { withoutFragment } from "../../values/url.ts";
import { type Item, toList, toText } from "../../values/value.ts";
import { atMost, unlessAborted } from "../../base/waiting.ts";
import type { ImageJob } from "../../tasks/task.ts";
import type { OpenStage, Planning, Row, StageContext } from "../stage.ts";
import { inOrder } from "./in-order.ts";
import { type StoredFile, MediaStore, thumbPath, type MediaRequest } from "./media-store.ts";

interface MediaPlan {
  store: string;
  field: string;
  into: string;
  path: string;
  expires: string | 0;
  required?: boolean | undefined;
  image?: ImageJob;
  maxSize?: number;
}

const FILE_KEYS = ["url", "sha1", "md5", "name", "ext", "index"];

function check({ store, field, path }: MediaPlan, { place, names, textSelectorsOf }: Planning): void {
  checkField(field, names, place.at("field"));
  const bare = textSelectorsOf(field).find((select) => /(^|[\s>+~])(a|img)([.#[][^\s:]*)?$/.test(select));
  if (bare !== undefined)
    place
      .at("field")
      .report(`The field ${field} holds the text of ${bare}, not its address.`, "Give that field type: url.");
  const scheme = schemeOf(store);
  if (scheme !== undefined && !BUCKET_SCHEMES.includes(scheme))
    place
      .at("store")
      .report(
        `A store cannot be ${scheme}://.`,
        `It is a folder${BUCKET_SCHEMES.map((known) => `, or ${known}://bucket/prefix`).join("")}.`,
      );
  if (store.includes("{{"))
    place.at("store").report("A store is not a template.", "Put what differs from item to item in path.");
  if (/^\/|\/$|\/\/|(^|\/)\.\.?(\/|$)|\\/.test(path.replaceAll(/\{\{.*?\}\}/gs, "x")))
    place.at("path").report("A path names a file inside the store, with / between folders and no . or .. among them.");
  for (const [, key = ""] of path.matchAll(/\$file\.(\w+)/g)) {
    if (!FILE_KEYS.includes(key)) place.at("path").report(`$file has no ${key}.`, `It has ${FILE_KEYS.join(", ")}.`);
  }
}

/** The last part of the URL's path, or the name that the server gave, without its ending. */
function nameOf(url: string, given: string | undefined): string {
  const last = url.startsWith("data:") ? "" : (URL.parse(url)?.pathname.split("/").at(-1) ?? "");
  return (given ?? unescapeBytes(last)).replace(/\.[a-z\d]{1,8}$/i, "");
}

function describe(url: string, stored: StoredFile, image: ImageJob | undefined): Item {
  const { path, md5: checksum, status, width = 0, height = 0 } = stored;
  const thumbs = Object.fromEntries(Object.keys(image?.thumbs ?? {}).map((name) => [name, thumbPath(stored, name)]));
  return { url, path, checksum, status, ...(image && { width, height, thumbs }) };
}

async function openMediaStore(plan: MediaPlan, context: StageContext): Promise<MediaStore> {
  const { store: location, image, maxSize } = plan;
  const isLocal = schemeOf(location) === undefined;
  const drafts = join(
    isLocal ? location : context.database.folder,
    `.partial-${safeName(context.run.crawl)}-${context.index}`,
  );
  const clear = (): Promise<void> => rm(drafts, { recursive: true, force: true, maxRetries: 3 });
  const store = await openStore(location, drafts);
  await store.check();
  await clear();
  await mkdir(drafts, { recursive: true });
  context.defer(clear);
  const shortName = digest(isLocal ? portablePath(location) : location).slice(0, 6);
  const hasDefaultPaths = plan.path.includes("$file.sha1");
  return new MediaStore(
    store,
    {
      name: `${shortName} ${plan.into}`,
      location: shortName,
      drafts,
      expires: amountOf(plan.expires),
      hasDefaultPaths,
      image,
      maxSize,
    },
    context,
  );
}

export function planMedia(plan: MediaPlan, planning: Planning): OpenStage {
  const { field, into, image, required } = plan;
  check(plan, planning);
  const { literals, parts } = parseTemplate(plan.path, planning.place.at("path"), {
    ...planning.names,
    variables: ["file"],
  });
  planning.adds(into, "nested");
  planning.downloadFields.add(into).add(field);
  const cannotStore = (error: unknown): never => {
    throw cannot(`write to ${plan.store}`, error);
  };

  const requestFor = ({ item, facts }: Row, written: string, index: number): MediaRequest => {
    const url = withoutFragment(URL.parse(written, facts.url)?.href ?? written);
    const pathFor: MediaRequest["pathFor"] = async ({ md5, ext, name }) => {
      const file = { url, sha1: hex("sha1", url), md5, ext, name: nameOf(url, name), index: index + 1 };
      return safePath(literals, (await evaluateParts(parts, item, { ...facts, file })).map(toText));
    };
    return { url, referer: facts.url, pathFor };
  };

  return async (context) => {
    const media = await openMediaStore(plan, context).catch(cannotStore);
    const figures = (context.figures.media = {
      isImages: image !== undefined,
      store: plan.store,
      into,
      downloaded: 0,
      uptodate: 0,
      lost: 0,
      refused: 0,
      leftOut: {},
    });
    const inTurn = atMost(context.lookAhead.downloads);
    const obtain = async (row: Row, request: MediaRequest): Promise<Item[]> => {
      const result = await inTurn(() => media.obtain(request)).catch(cannotStore);
      const isNew = context.keys.add(`${context.index} ${media.keyOf(request.url)}`);
      if (!("reason" in result)) {
        if (isNew) figures[result.status]++;
        return [describe(request.url, result, image)];
      }
      if (isNew) tally(figures.leftOut, result.reason, request.url, result.fix);
      // A download that an earlier run lost has been counted there.
      if (isNew && !result.isFinal && !context.delivery.hasWaited(row.ack))
        figures[result.isRetryable ? "lost" : "refused"]++;
      row.isIncomplete ||= !result.isFinal;
      return [];
    };
    const treat = async (row: Row): Promise<Row | undefined> => {
      if (!(await context.applies(row))) return row;
      const requests = toList(row.item[field])
        .map(toText)
        .filter(Boolean)
        .map((written, index) => requestFor(row, written, index));
      const stored = (await Promise.all(requests.map((request) => obtain(row, request)))).flat();
      row.item[into] = stored;
      return required && stored.length === 0 ? context.drop(row, `no ${into}`) : row;
    };
    const settle = (row: Row): Promise<Row | undefined> =>
      treat(row).catch((error: unknown) => {
        // The run must stop now, not when this row's turn comes.
        if (!(error instanceof PlacedProblem)) context.fail(error);
        return context.dropFailed(row, error);
      });
    return async function* (rows) {
      for await (const row of inOrder(rows, context.lookAhead.items, (one) =>
        unlessAborted(settle(one), context.signal),
      ))
        if (row) yield row;
    };
  };
}
