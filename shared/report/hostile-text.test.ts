import fc from 'fast-check';
import { micromark } from 'micromark';
import { gfm, gfmHtml } from 'micromark-extension-gfm';
import { parse } from 'parse5';
import { expect, test } from 'vitest';
import { foldJournal } from '../journal/fold';
import { lostQuorumJournal } from '../testing/lost-quorum';
import { paragraph } from './document';
import { toMarkdown } from './markdown';
import { printable } from './printable';
import { renderDiagnosis, renderReport, renderRunbook } from '.';

const pieces = [
  ...'<>&"\'`\\|*_~[]()!#$:-+=.1a @\n\r\t\0\x1b\x9b\x7f\u202e\u2028\ud800',
  ...['<script>', '</style>', '</title>', '<img src=x>', '<!--', '&lt;', '```', '~~~', '\n\n', '---', '    ', '[^1]'],
  ...['[a](b)', '![a](b)', 'https://a.example', 'www.a.example', 'a@b.example', '\x1b[2J', '1. ', '[x] '],
];
const hostile = fc
  .string({ unit: fc.constantFrom(...pieces), minLength: 1, maxLength: 8 })
  .filter((text) => text.trim() !== '');

const FREE_TEXT = /^(text|reason|summary|repair|headline|title|why|undo|skip|path|what|message|operator|run|command)$/;
const FREE_LISTS = /^(risks|commands|lines)$/;

/** The whole incident, with the text in a host's name and in every sentence, path and log line. */
function runWith(text) {
  const events = JSON.parse(JSON.stringify(lostQuorumJournal()), (key, value) => {
    if (FREE_LISTS.test(key)) return value.map(() => text);
    // Members are sorted by name, so this one must keep its place.
    if (value === 'n2') return `n2-${text}`;
    if (value === 'prod-eu') return `${text}${value}`;
    return FREE_TEXT.test(key) && typeof value === 'string' ? text : value;
  });
  return foldJournal(events);
}

function documentsOf(state) {
  const { assessment, choices, plan } = state;
  const each = (format) => [renderReport(state, format), renderDiagnosis(assessment, format)];
  return { html: each('html'), md: [...each('md'), renderRunbook(assessment, choices, plan)], json: each('json') };
}

const viewed = (markdown) =>
  micromark(markdown, { allowDangerousHtml: true, extensions: [gfm()], htmlExtensions: [gfmHtml()] });
const nodesOf = (node) => [node, ...(node.childNodes ?? []).flatMap(nodesOf)];
const textOf = (html) =>
  nodesOf(parse(html))
    .map((node) => node.value ?? '')
    .join('');
/** Markdown puts addresses in code, where they stay text. */
const shapeOf = (html) =>
  nodesOf(parse(html))
    .filter(({ nodeName }) => nodeName !== '#text' && nodeName !== 'code')
    .map(({ nodeName, attrs }) => `${nodeName} ${JSON.stringify(attrs)}`);

test('hostile text adds no markup and no terminal escape to any export', () => {
  const plain = documentsOf(runWith('plain'));
  const shapes = ({ html, md }) => [...html, ...md.map(viewed)].map(shapeOf);
  const expected = shapes(plain);
  fc.assert(
    fc.property(hostile, (text) => {
      const documents = documentsOf(runWith(text));
      expect(shapes(documents)).toEqual(expected);
      expect(Object.values(documents).flat().join('')).not.toMatch(/(?![\t\n])[\p{Cc}\p{Cs}\u202e\u2028]/u);
      expect(textOf(documents.html[0])).toContain(printable(text));
      expect(JSON.parse(documents.json[0]).notes[0].text).toBe(text);
    }),
    { seed: 1, numRuns: 25 },
  );
}, 60_000);

test('a Markdown viewer shows the very characters, in a paragraph, a list, a cell and a heading', () => {
  const markdown = (text) =>
    toMarkdown({
      ...{ kind: 'k', title: 't', status: { status: 's', tone: 'good' }, sections: [] },
      lead: [
        paragraph(text),
        { type: 'list', items: [text] },
        { type: 'table', columns: ['c', 'd'], rows: [[text, { code: text }]] },
        { type: 'group', title: text, tone: null, blocks: [] },
      ],
    });
  const expected = shapeOf(viewed(markdown('plain')));
  const dense = (text) => text.replace(/\s/g, '');
  fc.assert(
    fc.property(hostile, (text) => {
      const html = viewed(markdown(text));
      const shown = dense(printable(text));
      expect(shapeOf(html)).toEqual(expected);
      expect(dense(textOf(html))).toBe(`k:ts${shown}${shown}cd${shown}${shown}${shown}`);
    }),
    { seed: 1, numRuns: 600 },
  );
}, 60_000);
