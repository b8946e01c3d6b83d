import { LIMITS } from '../entries';
import { compileExpression, unsupported, type Expression } from './expression';
import { bounded, isTrue, textOf } from './values';

type Piece = { kind: 'text' | 'output' | 'statement'; text: string };

const OPENER = /\{[{%#]/;
const CLOSERS = new Map([
  ['{{', '}}'],
  ['{%', '%}'],
  ['{#', '#}'],
]);

export function isTemplate(text: string): boolean {
  return OPENER.test(text);
}

function splitPieces(template: string): Piece[] {
  const pieces: Piece[] = [];
  let rest = template;
  for (let start = rest.search(OPENER); start >= 0; start = rest.search(OPENER)) {
    const opener = rest.slice(start, start + 2);
    const end = rest.indexOf(CLOSERS.get(opener) ?? '', start + 2);
    if (end < 0) throw unsupported();
    const [before, inside] = [rest.slice(0, start), rest.slice(start + 2, end)];
    pieces.push({ kind: 'text', text: inside.startsWith('-') ? before.trimEnd() : before });
    if (opener !== '{#')
      pieces.push({ kind: opener === '{{' ? 'output' : 'statement', text: inside.replace(/^-|-$/g, '').trim() });
    rest = rest.slice(end + 2);
    if (inside.endsWith('-')) rest = rest.trimStart();
    else if (opener !== '{{') rest = rest.replace(/^\n/, '');
  }
  return [...pieces, { kind: 'text' as const, text: rest }].filter(({ kind, text }) => kind !== 'text' || text);
}

/** Reads `{{ }}` and `{% if %}`. A template that is a single expression keeps its type, so it can yield a list. */
export function compileTemplate(template: string): Expression {
  const pieces = splitPieces(template).reverse();
  const keyword = (): string | undefined =>
    pieces.at(-1)?.kind === 'statement' ? /^\w*/.exec(pieces.at(-1)?.text ?? '')?.[0] : undefined;

  function branch(depth: number): Expression {
    if (depth > LIMITS.depth) throw unsupported();
    const condition = compileExpression(pieces.pop()?.text.replace(/^\w+/, '') ?? '');
    const yes = sequence(depth + 1);
    const no = keyword() === 'elif' ? branch(depth + 1) : ending(depth + 1);
    return (scope) => (isTrue(condition(scope)) ? yes : no)(scope);
  }

  function ending(depth: number): Expression {
    const otherwise = keyword() === 'else' && pieces.pop() ? sequence(depth) : () => '';
    if (keyword() !== 'endif') throw unsupported();
    pieces.pop();
    return otherwise;
  }

  function sequence(depth: number): Expression {
    const parts: Expression[] = [];
    while (pieces.length > 0 && (keyword() ?? 'if') === 'if') {
      const piece = keyword() ? undefined : pieces.pop();
      parts.push(!piece ? branch(depth) : piece.kind === 'text' ? () => piece.text : compileExpression(piece.text));
    }
    if (parts.length === 1 && parts[0]) return parts[0];
    return (scope) => parts.reduce((text, part) => bounded(text + textOf(part(scope))), '');
  }

  const whole = sequence(0);
  if (pieces.length > 0) throw unsupported();
  return whole;
}
