import type { Html } from "./html.ts";

export const STYLE: Html = {
  markup: `
:root { color-scheme: light dark; --page: #f4f5f7; --card: #fff; --ink: #1c2530; --quiet: #66717e; --line: #e3e6ea; --accent: #2f6fde; --good: #17804d; --bad: #c93a2e; --warn: #a86a00 }
@media (prefers-color-scheme: dark) {
  :root { --page: #12161c; --card: #1b212a; --ink: #e6eaf0; --quiet: #93a0ae; --line: #2b3440; --accent: #6ba1ff; --good: #4cc38a; --bad: #ff7b6e; --warn: #e7b04b }
}
* { box-sizing: border-box }
body { margin: 0; background: var(--page); color: var(--ink); font: 14px/1.5 system-ui, sans-serif; font-variant-numeric: tabular-nums }
main { max-width: 1200px; margin: auto; padding: 28px 24px 48px }
h1 { margin: 0; font-size: 30px; letter-spacing: -.02em; overflow-wrap: anywhere }
h2 { margin: 0 0 14px; font-size: 15px }
main > h2 { margin-top: 24px }
header p { margin: 2px 0 20px }
.quiet, small, i, dt, th, .example, .tile span { color: var(--quiet) }
.outcome { margin-left: 6px; padding: 4px 12px; border-radius: 99px; font-size: 13px; letter-spacing: 0; vertical-align: 6px; color: var(--warn); background: color-mix(in srgb, currentColor 14%, transparent) }
.outcome.finished { color: var(--good) }
.outcome.failed, .bad b, .tag.bad { color: var(--bad) }
section, article, .tile, .reason { background: var(--card); border: 1px solid var(--line); border-radius: 12px; padding: 18px 20px; min-width: 0 }
.reason { border-left: 4px solid var(--bad); padding: 12px 16px; overflow-wrap: anywhere }
.tiles, .columns, .cards { display: grid; gap: 14px; margin-bottom: 14px }
.tiles { grid-template-columns: repeat(auto-fit, minmax(140px, 1fr)) }
.columns { grid-template-columns: repeat(auto-fit, minmax(min(320px, 100%), 1fr)) }
.cards { grid-template-columns: repeat(auto-fill, minmax(min(320px, 100%), 1fr)) }
.tile { padding: 14px 20px }
.tile b { display: block; font-size: 26px; letter-spacing: -.02em }
.row { display: grid; grid-template-columns: minmax(0, 10em) 1fr 4.4em; gap: 0 10px; align-items: center; margin-top: 9px; overflow-wrap: anywhere }
.row b { text-align: right }
.row small { grid-column: 1 / -1 }
.bar { height: 8px; border-radius: 4px; background: var(--line); overflow: hidden }
.bar i { display: block; height: 100%; border-radius: 4px; background: var(--accent) }
svg { display: block; width: 100% }
svg line { stroke: var(--line) }
svg text { fill: var(--quiet); font-size: 12px }
svg polyline { fill: none; stroke: var(--accent); stroke-width: 2; stroke-linejoin: round }
svg polygon { fill: var(--accent); opacity: .12 }
table { width: 100%; border-collapse: collapse }
th { font-weight: 500; text-align: left }
td { border-top: 1px solid var(--line); overflow-wrap: anywhere }
th, td { padding: 7px 16px 7px 0; vertical-align: top }
.count { text-align: right; white-space: nowrap }
.tag { white-space: nowrap; font-weight: 600; color: var(--warn) }
.tag.new { color: var(--good) }
.tag.gone { color: var(--bad) }
.wide { margin-bottom: 14px }
.wide td { min-width: 4.6em }
.trend { display: flex; align-items: end; gap: 1px; height: 90px; margin-bottom: 8px; border-bottom: 1px solid var(--line) }
.trend i { flex: 1; max-width: 28px; min-height: 4px; border-radius: 2px 2px 0 0; background: var(--bad) }
.trend .finished, .trend .running { background: var(--accent) }
@media (max-width: 480px) { main { padding: 16px 10px } section { padding: 14px 12px } th, td { padding-right: 8px } }
article { padding: 0; overflow: hidden }
.pictures { display: flex; gap: 2px; height: 110px }
.pictures img { flex: 1; min-width: 0; object-fit: cover }
dl { display: grid; grid-template-columns: fit-content(40%) minmax(0, 1fr); gap: 4px 14px; margin: 14px 18px; font-size: 13px }
dt, dd { margin: 0; overflow-wrap: anywhere }
`,
};
