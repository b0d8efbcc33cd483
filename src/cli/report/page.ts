// One self-contained HTML page of a run. It has no script, and its policy lets nothing load from elsewhere.
import type { Report } from "../../run/report.ts";
import { type Tally, totalOf } from "../../values/tally.ts";
import { formatCount, formatDuration, formatShare, formatSize } from "../../values/units.ts";
import { timelineChart } from "./chart.ts";
import type { PastRun } from "../../run/history.ts";
import { changesSections, trendSection } from "./history.ts";
import { type Html, html } from "./html.ts";
import { sampleCards } from "./samples.ts";
import { STYLE } from "./style.ts";

function bar(label: string, part: number, total: number, figure: string, notes: string[], isBad = false): Html {
  const width = total > 0 ? (100 * part) / total : 0;
  return html`<div class="row ${isBad ? "bad" : ""}">
    <span>${label}</span><span class="bar"><i style="width:${width.toFixed(1)}%"></i></span
    ><b>${figure}</b>${notes.map((note) => html`<small>${note}</small>`)}
  </div>`;
}

function funnel({ items, stages }: Report): Html[] {
  let left = items.found - items.cut;
  const steps = stages.map(({ name, dropped, added }) => {
    left += added - totalOf(dropped);
    return {
      name,
      left,
      notes: Object.entries(dropped).map(([reason, { count }]) => `−${formatCount(count)} ${reason}`),
    };
  });
  const most = Math.max(items.found, ...steps.map((step) => step.left));
  const cut = items.cut > 0 ? [`−${formatCount(items.cut)} not reached`] : [];
  return [
    bar("found", items.found, most, formatCount(items.found), cut),
    ...steps.map((step) => bar(step.name, step.left, most, formatCount(step.left), step.notes)),
  ];
}

function fills({ fields, hints }: Report): Html[] {
  const rows = fields.map(({ page, field, filled, of, unreadable, example, hint }) => {
    const notes = [
      ...(unreadable > 0 ? [`${formatCount(unreadable)} unreadable, e.g. “${example}”`] : []),
      ...(hint ? [hint] : []),
    ];
    return bar(
      fields.every((other) => other.page === page) ? field : `${page}.${field}`,
      filled,
      of,
      formatShare(filled, of),
      notes,
      filled === 0,
    );
  });
  return [...rows, ...hints.map(({ subject, hint }) => bar(subject, 0, 1, "none", [hint], true))];
}

function causes({ pages, items, stages }: Report): Html {
  const groups: [string, Tally][] = [
    ["Page failed", pages.failed],
    ["Item failed", items.failed],
    ...stages.map(({ name, media }): [string, Tally] => [
      name === "images" ? "Image left out" : "File left out",
      media?.leftOut ?? {},
    ]),
    ["Page skipped", pages.skipped],
    ["Page noted", pages.notes],
    ["Link not followed", pages.linksNotFollowed],
  ];
  const rows = groups.flatMap(([what, counts]) =>
    Object.entries(counts).map(
      ([cause, { count, example = "" }]) =>
        html`<tr>
          <td><span class="tag ${what.endsWith("failed") ? "bad" : ""}">${what}</span></td>
          <td class="count">${formatCount(count)}</td>
          <td>${cause}</td>
          <td class="example">${example}</td>
        </tr>`,
    ),
  );
  return rows.length > 0
    ? html`<table>
        <tr>
          <th>What</th>
          <th class="count">Count</th>
          <th>Cause</th>
          <th>Example</th>
        </tr>
        ${rows}
      </table>`
    : html`<p class="quiet">Nothing failed, and nothing was left out.</p>`;
}

function tiles({ items, pages, stages, requests, elapsed }: Report): Html[] {
  const media = stages.flatMap((stage) => stage.media ?? []);
  const figures = [
    [formatCount(items.kept), "items kept"],
    [formatCount(pages.read), "pages read"],
    ...(media.length > 0
      ? [[formatCount(media.reduce((sum, one) => sum + one.downloaded + one.uptodate, 0)), "files stored"]]
      : []),
    [formatCount(totalOf(pages.failed)), "pages failed"],
    [formatSize(requests.bytes), "received"],
    [formatDuration(elapsed), "elapsed"],
  ];
  return figures.map(
    ([figure = "", label = ""]) => html`<div class="tile"><b>${figure}</b><span>${label}</span></div>`,
  );
}

export async function reportPage(report: Report, runs: PastRun[]): Promise<string> {
  const { crawl, outcome, isTrial, startedAt, reasons, files } = report;
  const written = files.slice(0, 4).map(({ path }) => html` · <code>${path}</code>`);
  return html`<!DOCTYPE html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width" />
        <meta
          http-equiv="Content-Security-Policy"
          content="default-src 'none'; style-src 'unsafe-inline'; img-src data:"
        />
        <title>${crawl}: ${outcome} · runcrawl</title>
        <style>${STYLE}</style>
      </head>
      <body>
        <main>
          <header>
            <h1>${crawl} <span class="outcome ${outcome}">${isTrial ? "trial " : ""}${outcome}</span></h1>
            <p class="quiet">Started ${startedAt.slice(0, 19).replace("T", " ")} UTC${written}</p>
          </header>
          ${reasons.map(({ message, fix = "" }) => html`<p class="reason"><b>${message}</b> ${fix}</p>`)}
          <div class="tiles">${tiles(report)}</div>
          <div class="columns">
            <section>
              <h2>Pages over time</h2>
              ${timelineChart(report.timeline)}
            </section>
            <section>
              <h2>Items through the pipeline</h2>
              ${funnel(report)}
            </section>
            <section>
              <h2>Fields filled</h2>
              ${fills(report)}
            </section>
          </div>
          ${changesSections(report)}${trendSection(runs)}
          <section>
            <h2>Failures by cause</h2>
            ${causes(report)}
          </section>
          <h2>Sample items</h2>
          <div class="cards">${await sampleCards(report)}</div>
        </main>
      </body>
    </html> `.markup;
}
