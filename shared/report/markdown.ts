import { spansOf, type Bar, type Block, type Document, type Span, type Text, type Timeline } from './document';
import { printable } from './printable';

const CHART_WIDTH = 40;
const PROMPTS = { command: '$', output: ' ', info: '#' };

export function toMarkdown({ kind, title, status, lead, sections }: Document): string {
  const parts = [
    `# ${inline(`${kind}: ${title}`)}`,
    inline(status),
    blocks(lead, 2),
    ...sections.map(
      (section) => section.blocks.length && `## ${inline(section.title)}\n\n${blocks(section.blocks, 3)}`,
    ),
  ];
  return `${parts.filter(Boolean).join('\n\n')}\n`;
}

function blocks(items: Block[], level: number): string {
  return items.map((item) => block(item, level)).join('\n\n');
}

function block(item: Block, level: number): string {
  switch (item.type) {
    case 'paragraph':
      return inline(item.text);
    case 'list':
      return item.items.map((text) => `- ${inline(text)}`).join('\n');
    case 'facts':
      return item.facts.map(([label, value]) => `- **${inline(label)}:** ${inline(value)}`).join('\n');
    case 'table': {
      const rows = [
        item.columns.map(inline),
        item.columns.map(() => '---'),
        ...item.rows.map((row) => row.map(inline)),
      ];
      return rows.map((cells) => `| ${cells.join(' | ')} |`).join('\n');
    }
    case 'code':
      return fenced(item.language, item.lines);
    case 'transcript':
      return fenced(
        'text',
        // Later lines are indented, so that output cannot pass for a command.
        item.lines.map(({ time, kind, text }) => {
          return `${time} ${PROMPTS[kind]} ${text.replaceAll('\n', `\n${' '.repeat(time.length + 3)}`)}`;
        }),
      );
    case 'group':
      return `${'#'.repeat(level)} ${inline(item.title)}\n\n${blocks(item.blocks, level + 1)}`.trimEnd();
    case 'timeline':
      return fenced('text', chart(item));
  }
}

function chart({ ticks, outage, rows }: Timeline): string[] {
  const draw = ({ from, to }: Bar, ink: string): string => {
    const start = Math.min(CHART_WIDTH - 1, Math.floor(from * CHART_WIDTH));
    return ('·'.repeat(start) + ink.repeat(Math.max(1, Math.round(to * CHART_WIDTH) - start))).padEnd(CHART_WIDTH, '·');
  };
  const [first = ''] = ticks;
  return [
    first + (ticks.at(-1) ?? '').padStart(CHART_WIDTH - first.length),
    ...(outage ? [`${draw(outage, '▒')}  ${outage.label}`] : []),
    ...rows.map((row) => `${draw(row, '█')}  ${oneLine(row.label)} (${row.result.status.toLowerCase()}, ${row.took})`),
  ];
}

/** A run of backticks longer than any in the text, which therefore cannot close it. */
function fenceFor(text: string, shortest: number): string {
  return '`'.repeat((text.match(/`+/g) ?? []).reduce((length, run) => Math.max(length, run.length + 1), shortest));
}

function fenced(language: string, lines: string[]): string {
  const text = printable(lines.join('\n'));
  const fence = fenceFor(text, 3);
  return `${fence}${language}\n${text}\n${fence}`;
}

function oneLine(text: string): string {
  return printable(text).replace(/\s+/g, ' ');
}

function inline(text: Text): string {
  const line = spansOf(text).map(span).join('').trim();
  // What would start a list or a rule.
  return line.replace(/^[-+]/, '\\$&').replace(/^(\d+)([.)])(?= |$)/, '$1\\$2');
}

function span(part: Span): string {
  if (typeof part === 'string') return oneLine(part).replace(/[^ ]+/g, word);
  return 'code' in part ? codeSpan(oneLine(part.code)) : `**${inline(part.status)}**`;
}

function word(text: string): string {
  // Viewers turn addresses and @names into links whatever is escaped, except in code.
  if (/:\/\/|www\.|@/i.test(text)) return codeSpan(text);
  return text.replace(/[\\`*[\]<>&|~#$]|(?<![a-z\d])_|_(?![a-z\d])/gi, '\\$&');
}

/** Pipes stay outside the backticks, because viewers disagree on how a table's code escapes them. */
function codeSpan(text: string): string {
  const quote = (piece: string): string => {
    const fence = fenceFor(piece, 1);
    const gap = fence.length > 1 ? ' ' : '';
    return piece && fence + gap + piece + gap + fence;
  };
  return text.split('|').map(quote).join('\\|');
}
