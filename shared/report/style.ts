/** The HTML report's style sheet. Paper is always light. */
export const STYLE = `
:root {
  color-scheme: light;
  --page: #fff; --panel: #f5f6f8; --line: #d9dde3; --text: #1b2028; --muted: #555e6b; --accent: #1f56b8;
  --good: #14653a; --good-tint: #e3f4e9; --bad: #ab1f24; --bad-tint: #fdeceb; --warn: #7a4d00; --warn-tint: #fdf2d7;
  --mono: ui-monospace, 'SF Mono', 'Cascadia Mono', Menlo, Consolas, 'DejaVu Sans Mono', monospace;
}
.unbroken { white-space: nowrap; }
@media screen and (prefers-color-scheme: dark) {
  :root {
    color-scheme: dark;
    --page: #13161b; --panel: #1c2128; --line: #333b46; --text: #e5e9ef; --muted: #a3adba; --accent: #8ab4ff;
    --good: #6fd69a; --good-tint: #15301f; --bad: #ff9a94; --bad-tint: #381b1c; --warn: #f0c362; --warn-tint: #352a10;
  }
}
.good { --tone: var(--good); --tint: var(--good-tint); }
.bad { --tone: var(--bad); --tint: var(--bad-tint); }
.warn { --tone: var(--warn); --tint: var(--warn-tint); }
.quiet { --tone: var(--muted); --tint: var(--panel); }

* { box-sizing: border-box; }
body {
  max-width: 74rem; margin: 0 auto; padding: 2.5rem 2rem 4rem; background: var(--page); color: var(--text);
  font: 0.9375rem/1.5 system-ui, -apple-system, 'Segoe UI', sans-serif; font-variant-numeric: tabular-nums;
  overflow-wrap: break-word; print-color-adjust: exact; -webkit-print-color-adjust: exact;
}
header { margin-bottom: 1.25rem; }
header p { margin: 0; color: var(--muted); font-weight: 600; }
h1 { margin: 0; font-size: 2rem; line-height: 1.25; letter-spacing: -0.015em; }
h1 .status { margin-left: 0.4rem; font-size: 0.95rem; letter-spacing: 0; vertical-align: 0.3em; }
h2 { margin: 2.5rem 0 0.75rem; padding-bottom: 0.35rem; border-bottom: 1px solid var(--line); font-size: 1.25rem; }
h3, h4 { margin: 1.5rem 0 0.35rem; font-size: 1rem; }
h4 { margin-top: 1rem; font-size: 0.9375rem; }
p, ul, dl, pre, table, .transcript { margin: 0.6rem 0; }
ul { padding-left: 1.25rem; }
li + li { margin-top: 0.25rem; }
main > p { margin: 1rem 0; font-size: 1.2rem; font-weight: 600; }
.aside { margin-top: -0.2rem; color: var(--muted); font-size: 0.8125rem; }
nav { display: flex; flex-wrap: wrap; gap: 0.25rem 1rem; margin-bottom: 1.25rem; font-size: 0.875rem; }
nav a { padding: 0.15rem 0; color: var(--accent); text-decoration: none; }
nav a:hover { text-decoration: underline; }
@media screen and (min-width: 64rem) {
  body { display: grid; grid-template-columns: 11rem minmax(0, 1fr); column-gap: 2rem; }
  header { grid-column: 2; }
  nav { position: sticky; top: 2rem; flex-direction: column; align-self: start; margin-top: 0.6rem; }
}

.status {
  padding: 0.1em 0.6em; border-radius: 1em; background: var(--tint); color: var(--tone);
  font-size: 0.8125rem; font-weight: 600; white-space: nowrap;
}
.card { margin: 0.75rem 0; padding: 0.8rem 1rem 0.35rem; border: 1px solid var(--line); border-left: 4px solid var(--tone); border-radius: 6px; }
.card > :first-child { margin: 0 0 0.45rem; padding: 0; border: 0; font-size: 1rem; }
main > .card { background: var(--tint); border-color: var(--tone); }
main > .card > h2 { color: var(--tone); }

dl > div { display: grid; grid-template-columns: 6rem minmax(0, 1fr); gap: 1rem; padding: 0.12rem 0; }
dt { color: var(--muted); }
dd { margin: 0; }
main > dl { padding: 0.8rem 1rem; border-radius: 6px; background: var(--panel); }

table { width: 100%; border-collapse: collapse; font-size: 0.875rem; }
th, td { padding: 0.4rem 1rem 0.4rem 0; border-bottom: 1px solid var(--line); text-align: left; vertical-align: baseline; }
th { color: var(--muted); font-size: 0.8125rem; font-weight: 600; }
td { min-width: 4.5rem; overflow-wrap: anywhere; }
td code { word-break: break-all; }
tr > :last-child { padding-right: 0; }
tbody tr:last-child td { border-bottom: 0; }

code, .transcript { font: 0.8125rem/1.5 var(--mono); }
pre, .transcript { padding: 0.6rem 0.8rem; border-radius: 6px; background: var(--panel); overflow-wrap: anywhere; }
pre, .transcript div { white-space: pre-wrap; }
.transcript div { padding-left: 15ch; text-indent: -15ch; }
.transcript span { color: var(--muted); }
.transcript span::after { content: '  '; }
.transcript .command { color: var(--accent); }
.transcript .command span::after { content: '$ '; }
.transcript .info { color: var(--muted); }
.transcript .info span::after { content: '# '; }
@media screen { .transcript { content-visibility: auto; contain-intrinsic-size: auto 6rem; } }

.timeline { table-layout: fixed; font-size: 0.8125rem; }
.timeline th:nth-child(1) { width: 42%; }
.timeline th:nth-child(2) { padding-right: 0; }
.timeline th:nth-child(3) { width: 7.5rem; }
.timeline th:nth-child(4) { width: 3.4rem; }
.timeline tr > :nth-child(3) { padding-left: 1rem; padding-right: 0; }
.timeline tr > :nth-child(4) { text-align: right; }
.timeline td { padding-top: 0.2rem; padding-bottom: 0.2rem; border-bottom: 0; vertical-align: middle; }
.axis { display: flex; justify-content: space-between; font-weight: 400; }
.track { position: relative; border-right: 1px solid var(--line); background: linear-gradient(to right, var(--line) 1px, transparent 1px) 0 0 / 50% 100%; }
.track i { position: absolute; }
.band { top: 0; bottom: 0; background: var(--bad); opacity: 0.09; }
.bar { top: calc(50% - 5px); height: 10px; min-width: 3px; border-radius: 2px; background: var(--tone); }
.outage { background: repeating-linear-gradient(135deg, var(--bad) 0 3px, var(--bad-tint) 3px 5px); }

@media (max-width: 40rem) {
  body { padding: 1.25rem 1rem; }
  dl > div { display: block; }
  td { min-width: 0; }
  .axis span:not(:last-child) { display: none; }
  .axis { justify-content: end; }
}
@page { margin: 16mm 14mm; }
@media print {
  html { font-size: 13px; }
  body { max-width: none; padding: 0; }
  nav { display: none; }
  h2, h3, h4, .group > p { break-after: avoid; }
  tr, .card, dl, .group > table:not(.timeline) { break-inside: avoid; }
}
`;
