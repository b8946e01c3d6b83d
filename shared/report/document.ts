/** A report's content, written once and rendered as HTML or Markdown. Every string in it is plain text. */
export interface Document {
  /** What kind of paper this is: "Recovery report". */
  kind: string;
  title: string;
  status: Status;
  /** Comes before the first section. */
  lead: Block[];
  sections: Section[];
}

interface Section {
  title: string;
  /** A section without blocks is left out. */
  blocks: Block[];
}

export type Tone = 'good' | 'bad' | 'warn' | 'quiet';

export interface Status {
  status: string;
  tone: Tone;
}

export type Span = string | { code: string } | Status;
export type Text = Span | Span[];

interface TranscriptLine {
  time: string;
  kind: 'command' | 'output' | 'info';
  text: string;
}

/** Positions run from 0 to 1 along the timeline. */
export interface Bar {
  from: number;
  to: number;
}

export interface Timeline {
  type: 'timeline';
  /** Evenly spaced, from the start to the end. */
  ticks: string[];
  outage: (Bar & { label: string }) | null;
  rows: (Bar & { label: string; result: Status; took: string })[];
}

export type Block =
  | { type: 'paragraph'; text: Text; quiet?: boolean }
  | { type: 'list'; items: Text[] }
  | { type: 'facts'; facts: [label: string, value: Text][] }
  | { type: 'table'; columns: string[]; rows: Text[][] }
  | { type: 'code'; language: 'sh' | 'diff' | 'text'; lines: string[] }
  | { type: 'transcript'; lines: TranscriptLine[] }
  /** A titled group. One with a tone stands out. */
  | { type: 'group'; title: Text; tone: Tone | null; blocks: Block[] }
  | Timeline;

export function spansOf(text: Text): Span[] {
  return Array.isArray(text) ? text : [text];
}

export function paragraph(...text: Span[]): Block {
  return { type: 'paragraph', text };
}

export function group(title: Text, blocks: Block[], tone: Tone | null = null): Block {
  return { type: 'group', title, tone, blocks };
}

// These give no block where there is nothing to show, so callers spread them.

export function list(items: Text[]): Block[] {
  return items.length ? [{ type: 'list', items }] : [];
}

export function table(columns: string[], rows: Text[][]): Block[] {
  return rows.length ? [{ type: 'table', columns, rows }] : [];
}

export function code(language: 'sh' | 'diff' | 'text', lines: string[]): Block[] {
  return lines.length ? [{ type: 'code', language, lines }] : [];
}

export function facts(entries: Record<string, Text | null | undefined>): Block[] {
  const known = Object.entries(entries).flatMap<[string, Text]>(([label, value]) => (value ? [[label, value]] : []));
  return known.length ? [{ type: 'facts', facts: known }] : [];
}
