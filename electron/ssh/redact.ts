import { maskSecrets, SECRET, withoutBody } from './secrets';

/** zap's JSON, Kubernetes's JSON, and the fields that end a line of zap's console format. */
const FIELDS_START = /\{"level":"\w+",|\{"ts":[\d.]+,|(?<=\S\t)\{["}]/;
/** capnslog, which etcd 3.4 uses, and klog. */
const PROSE_START =
  /\d{4}-\d\d-\d\d [\d:.]{15} ([A-Z]) \| [\w/.-]{1,80}: |[IWEF]\d{4} [\d:.]{15} {1,7}\d{1,9} [\w.-]{1,80}:\d{1,9}\] /;
/** To journald, etcd 3.4 sends its messages bare. These are the ones about variables, and those that follow them. */
const BARE_START =
  /(?:recognized and used|unrecognized|conflicting) (?=environment variable "?[A-Z])|etcd Version: |error verifying flags, /;
const RECORD_START = new RegExp([FIELDS_START, PROSE_START, BARE_START].map(({ source }) => source).join('|'), 'g');

/** Fields that say what happened, where and to whom. Of the others, only numbers and booleans are kept. */
const SAFE_FIELD = new RegExp(
  '^(level|ts|logger|caller|msg|err|error|reason|name|variable-name|environment-variable|took|alarm|signal|from|to|' +
    'endpoint|target|(.*-)?(id|dir|path|version|addr|address|(peer|client)-urls?|member-name|peer-name))$',
);

/** A string may lack its end. */
const JSON_TOKEN = /"(?:[^"\\]|\\.?)*"?|[{}[\]:,]|[^"{}[\]:,]+/y;
/** Runtimes and journald break a long record into lines of at least this length. */
const SHORTEST_PIECE = 4096;

/** What etcd 3.4 logs next after a variable. The lines before it may be the rest of a value. */
const FOLLOWS_VARIABLE = /^[^|\n]*\| (pkg\/flags: |etcdmain: etcd Version)/;

interface Redacted {
  text: string;
  /** What the next lines may be the rest of. An object shows where it ends. A message lasts until the next record. */
  open: 'object' | 'message' | null;
}

type LogRecord = Redacted & { end: number };

/**
 * Text from a host, as it may be kept and shown. Of a log record only the parts that are known to be safe stay.
 * The pieces of a record that was cut go. In all else, secrets are masked by their shape. Cut text only afterwards.
 */
export function redact(text: string): string {
  const first = nextRecord(text, 0);
  let open: Redacted['open'] = first && FOLLOWS_VARIABLE.test(text.slice(first.index)) ? 'message' : null;
  const kept: string[] = [];
  /** How many of the last lines were long enough to be pieces of a record. */
  let pieces = 0;
  for (const line of text.split('\n')) {
    const records = readRecords(line, open !== null);
    if (records) {
      kept.push(records.text);
      open = records.open;
    } else if (endsRecord(line)) {
      kept.length -= pieces;
      if (open === 'object') open = null;
    } else if (!open) kept.push(withoutBody(line));
    pieces = !records && !open && line.length >= SHORTEST_PIECE && !endsRecord(line) ? pieces + 1 : 0;
  }
  return maskSecrets(kept.join('\n'));
}

/** Null for a line with no record. An error can quote several in one. */
function readRecords(line: string, continues: boolean): Redacted | null {
  let [text, at] = ['', 0];
  for (let found = nextRecord(line, 0); found; found = nextRecord(line, at)) {
    const between = line.slice(at, found.index);
    const before = (continues && at === 0) || endsRecord(between) ? '' : between;
    const safe = withoutBody(before);
    if (safe !== before) return { text: text + safe, open: 'message' };
    const record = found[0].startsWith('{') ? readFields(line, found.index) : readProse(line, found);
    text += before + record.text;
    if (record.open) return { text, open: record.open };
    at = record.end;
  }
  return at === 0 ? null : { text: text + withoutBody(line.slice(at)), open: null };
}

function nextRecord(line: string, from: number): RegExpExecArray | null {
  RECORD_START.lastIndex = from;
  return RECORD_START.exec(line);
}

function readProse(line: string, { 0: head, 1: level, index }: RegExpExecArray): LogRecord {
  const next = nextRecord(line, index + head.length)?.index ?? line.length;
  const message = line.slice(index + head.length, next);
  const safe = level === 'D' || level === 'T' ? SECRET : withoutBody(message);
  // A variable's value is written as it is, with its line breaks.
  const goesOn = line.length >= SHORTEST_PIECE || /environment variable \S{1,200}=/.test(line.slice(index));
  // What looks like the next record may be part of a body.
  const end = safe === message ? next : line.length;
  return { text: head + safe, end, open: goesOn && end === line.length ? 'message' : null };
}

function readFields(line: string, start: number): LogRecord {
  const fields: string[] = [];
  let [depth, fieldStart] = [0, start + 1];
  JSON_TOKEN.lastIndex = start;
  for (let token = JSON_TOKEN.exec(line); token; token = JSON_TOKEN.exec(line)) {
    const [mark] = token;
    if (depth === 1 && (mark === ',' || mark === '}')) {
      fields.push(...safeField(line.slice(fieldStart, token.index)));
      fieldStart = token.index + 1;
    }
    if (mark === '{' || mark === '[') depth++;
    if (mark === '}' || mark === ']') depth--;
    if (depth === 0) return { text: `{${fields.join()}}`, end: token.index + 1, open: null };
  }
  // The message or the error may be what was cut.
  const rest = line.slice(fieldStart);
  fields.push(...safeField(rest.endsWith('"') ? rest : `${rest}"`));
  return { text: `{${fields.join()}}`, end: line.length, open: 'object' };
}

function safeField(source: string): string[] {
  return Object.entries(parseObject(`{${source}}`) ?? {}).flatMap(([name, value]) => {
    const isPlain = typeof value === 'number' || typeof value === 'boolean';
    if (!/^[\w .-]{1,60}$/.test(name) || !(isPlain || SAFE_FIELD.test(name))) return [];
    // As it was written, since a number may have 64 bits.
    if (isPlain) return source.trim();
    const texts = [value].flat();
    if (!texts.every((text) => typeof text === 'string')) return [];
    const safe = texts.map((text) =>
      name === 'environment-variable' ? /^\w*/.exec(text)?.[0] : maskSecrets(withoutBody(text)),
    );
    return `"${name}":${JSON.stringify(Array.isArray(value) ? safe : safe[0])}`;
  });
}

/** Whether the text closes an object that it did not open. */
function endsRecord(text: string): boolean {
  const end = text.trimEnd();
  const last = end.slice(-200);
  const isShellWord = /\$\{\w+:?[-+=]"[^}]*\}$/.test(last);
  if (isShellWord || !/("|"\]|":[\w.-]{1,30})\}$/.test(last)) return false;
  const opening = end.indexOf('{"');
  // curl ends no line, so several replies can share one.
  const replies = end.slice(opening).split(/(?<=\}) ?(?=\{")/);
  return opening < 0 || replies.some((reply) => parseObject(reply) === null);
}

function parseObject(source: string): object | null {
  try {
    return JSON.parse(source) as object;
  } catch {
    return null;
  }
}
