// A run in a few lines, for a chat.
import type { ChangeFigures } from "../stages/figures.ts";
import { totalOf } from "../values/tally.ts";
import { formatCount, formatDuration } from "../values/units.ts";
import { excerpt } from "../values/value.ts";
import type { Report } from "./report.ts";

type WasTold = (change: ChangeFigures["examples"][number]) => boolean;

const [CHANGES_LISTED, FIELDS_LISTED] = [5, 3];
const LOOKALIKES: Record<string, string> = {
  "<": "‹",
  ">": "›",
  "`": "'",
  "*": "∗",
  "~": "∼",
  "|": "¦",
  "[": "［",
  "]": "］",
  "@": "＠",
};

/** Chats differ in how they escape, so what could mention someone, link or format is swapped for its lookalike. */
function plain(text: string, length = 80): string {
  return excerpt(text.replaceAll(/[\s\p{Cc}\p{Cf}]+/gu, " "), length).replaceAll(
    /[<>`*~|[\]@]/g,
    (sign) => LOOKALIKES[sign] ?? "",
  );
}

export function changeCounts(changes: ChangeFigures): string {
  return (["new", "changed", "gone"] as const).map((kind) => `${formatCount(changes[kind])} ${kind}`).join(", ");
}

function changeLines(changes: ChangeFigures, wasTold: WasTold | undefined): string[] {
  const news = changes.examples.filter((change) => !wasTold?.(change));
  const lines = news.slice(0, CHANGES_LISTED).map(({ change, key, fields }) => {
    const values = fields
      .slice(0, FIELDS_LISTED)
      .map(
        ({ name, before, after }) =>
          `${plain(name)} ${plain(before, 40) || "(empty)"} → ${plain(after, 40) || "(empty)"}`,
      );
    return `• ${plain(key)}: ${values.join(", ") || change}`;
  });
  return [
    `${changeCounts(changes)}${wasTold ? ", with those told before" : ""}`,
    ...lines,
    ...(news.length > lines.length ? ["• and more"] : []),
  ];
}

/** `wasTold` is for a run that has been published before. */
export function notificationText(
  { crawl, outcome, elapsed, pages, items, reasons, stages, isPublished }: Report,
  wasTold?: WasTold,
): string {
  const failed = totalOf(pages.failed);
  const figures = [`${formatCount(pages.read, "page")} read`, `${formatCount(items.found, "item")} found`];
  if (failed > 0) figures.push(`${formatCount(failed, "page")} failed`);
  return [
    `${crawl} ${outcome} after ${formatDuration(elapsed)}: ${figures.join(", ")}.`,
    ...reasons.slice(0, 3).map(({ message }) => plain(message, 300)),
    ...(isPublished
      ? stages.flatMap(({ changes }) => (changes ? changeLines(changes, wasTold) : []))
      : ["Nothing was published."]),
  ].join("\n");
}
