// The report's sections on what changed, and on the runs before.
import type { PastRun } from "../../run/history.ts";
import { changeCounts } from "../../run/notification-text.ts";
import type { Report } from "../../run/report.ts";
import { formatCount, formatDuration } from "../../values/units.ts";
import { type Html, html } from "./html.ts";

export function changesSections({ stages }: Report): Html[] {
  return stages.flatMap(({ changes }) => {
    if (!changes) return [];
    const rows = changes.examples.flatMap(({ change, key, fields }) =>
      (fields.length > 0 ? fields : [{ name: "", before: "", after: "" }]).map(
        ({ name, before, after }) =>
          html`<tr>
            <td><span class="tag ${change}">${change}</span></td>
            <td>${key}</td>
            <td>${name}</td>
            <td class="example">${before}</td>
            <td>${after}</td>
          </tr>`,
      ),
    );
    const table = html`<table>
      <tr>
        <th>Change</th>
        <th>Key</th>
        <th>Field</th>
        <th>Before</th>
        <th>After</th>
      </tr>
      ${rows}
    </table>`;
    return html`<section class="wide">
      <h2>Changes: ${changeCounts(changes)}</h2>
      ${rows.length > 0 ? [table] : []}
    </section>`;
  });
}

export function trendSection(runs: PastRun[]): Html[] {
  const [first, last] = [runs[0], runs.at(-1)];
  if (!first || !last || first === last) return [];
  const most = Math.max(1, ...runs.map(({ found }) => found));
  const dayOf = ({ startedAt }: PastRun): string => startedAt.slice(0, 10);
  const bars = runs.map(
    (run) =>
      html`<i
        class="${run.outcome}"
        style="height:${((100 * run.found) / most).toFixed(1)}%"
        title="${dayOf(run)}: ${run.outcome}, ${formatCount(run.found, "item")} in ${formatDuration(run.elapsed)}"
      ></i>`,
  );
  const unwell = runs.filter(({ outcome }) => outcome === "failed" || outcome === "stopped").length;
  return [
    html`<section class="wide">
      <h2>Items found, run by run</h2>
      <div class="trend">${bars}</div>
      <small
        >${formatCount(runs.length, "run")} from ${dayOf(first)} to ${dayOf(last)}, with at most
        ${formatCount(most, "item")}. ${formatCount(unwell)} did not finish.</small
      >
    </section>`,
  ];
}
