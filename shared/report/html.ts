import { aroundDurations } from '../words';
import { spansOf, type Bar, type Block, type Document, type Text, type Timeline } from './document';
import { printable } from './printable';
import { STYLE } from './style';

/** Nothing may run or load, so that the file is safe to open and complete by itself. */
const POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";

export function toHtml({ kind, title, status, lead, sections }: Document): string {
  const shown = sections
    .filter((section) => section.blocks.length)
    .map((section) => ({ ...section, id: section.title.toLowerCase().replace(/\W+/g, '-') }));
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${escape(`${kind}: ${title}`)}</title>
<style>${STYLE}</style>
</head>
<body>
<header><p>Requorum · ${escape(kind)}</p><h1>${inline([title, ' ', status])}</h1></header>
<nav aria-label="Contents">${each(shown, ({ id, title }) => `<a href="#${id}">${escape(title)}</a>`)}</nav>
<main>
${blocks(lead, 2)}
${each(shown, (section) => `<section id="${section.id}"><h2>${escape(section.title)}</h2>\n${blocks(section.blocks, 3)}</section>\n`)}</main>
</body>
</html>
`;
}

function each<Item>(items: Item[], render: (item: Item) => string): string {
  return items.map(render).join('');
}

function escape(text: string): string {
  return printable(text).replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

function prose(text: string): string {
  return aroundDurations(escape(text))
    .map((piece, index) => (index % 2 ? `<span class="unbroken">${piece}</span>` : piece))
    .join('');
}

function inline(text: Text): string {
  return each(spansOf(text), (span) => {
    if (typeof span === 'string') return prose(span);
    if ('code' in span) return `<code>${escape(span.code)}</code>`;
    return `<span class="status ${span.tone}">${escape(span.status)}</span>`;
  });
}

function blocks(items: Block[], level: number): string {
  return each(items, (item) => `${block(item, level)}\n`);
}

function block(item: Block, level: number): string {
  switch (item.type) {
    case 'paragraph':
      return `<p${item.quiet ? ' class="aside"' : ''}>${inline(item.text)}</p>`;
    case 'list':
      return `<ul>${each(item.items, (text) => `<li>${inline(text)}</li>`)}</ul>`;
    case 'facts':
      return `<dl>${each(item.facts, ([label, value]) => `<div><dt>${escape(label)}</dt><dd>${inline(value)}</dd></div>`)}</dl>`;
    case 'table':
      return `<table>${head(item.columns.map(escape))}<tbody>${each(item.rows, (row) => `<tr>${each(row, (cell) => `<td>${inline(cell)}</td>`)}</tr>\n`)}</tbody></table>`;
    case 'code':
      return `<pre><code>${escape(item.lines.join('\n'))}</code></pre>`;
    case 'transcript':
      return `<div class="transcript">${each(item.lines, ({ time, kind, text }) => `<div class="${kind}"><span>${escape(time)} </span>${escape(text)}</div>\n`)}</div>`;
    case 'group':
      return `<div class="${item.tone ? `card ${item.tone}` : 'group'}"><h${level}>${inline(item.title)}</h${level}>\n${blocks(item.blocks, level + 1)}</div>`;
    case 'timeline':
      return timeline(item);
  }
}

function head(cells: string[]): string {
  return `<thead><tr>${each(cells, (cell) => `<th scope="col">${cell}</th>`)}</tr></thead>`;
}

function timeline({ ticks, outage, rows }: Timeline): string {
  const percent = (position: number): string => `${(position * 100).toFixed(2)}%`;
  const draw = (kind: string, { from, to }: Bar): string =>
    `<i class="${kind}" style="left:${percent(from)};width:${percent(to - from)}"></i>`;
  const band = outage ? draw('band', outage) : '';
  const axis = `<div class="axis">${each(ticks, (tick) => `<span>${prose(tick)}</span>`)}</div>`;
  const row = (label: string, bar: string, result: Text, took: string): string =>
    `<tr><td>${escape(label)}</td><td class="track">${band}${bar}</td><td>${inline(result)}</td><td>${prose(took)}</td></tr>\n`;
  return `<table class="timeline">${head(['Step', axis, 'Result', 'Took'])}<tbody>
${outage ? row(outage.label, draw('bar outage', outage), '', '') : ''}${each(rows, (step) => row(step.label, draw(`bar ${step.result.tone}`, step), step.result, step.took))}</tbody></table>`;
}
