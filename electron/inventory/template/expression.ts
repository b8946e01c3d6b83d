import { FILTERS, GLOBALS, METHODS, named, OPERATORS, TESTS } from './functions';
import { isTrue, itemOf, itemsOf, numberOf, Unresolved, type Value } from './values';

type Scope = (name: string) => Value;
export type Expression = (scope: Scope) => Value;

/** Ansible keeps the backslashes in a string, so there are no escapes. */
const TOKEN = /'[^']*'|"[^"]*"|not\s+in\b|(?:ansible\.builtin\.)?\w+|[=!<>]=|\/\/|\S/gs;
const MOST_TOKENS = 500;
const CONSTANTS = new Map<string, Value>([
  ['true', true],
  ['false', false],
  ['none', null],
]);
/** From the loosest binding to the tightest, as in Jinja. */
const LEVELS = [['==', '!=', '<', '>', '<=', '>=', 'in', 'not in'], ['+', '-'], ['~'], ['*', '//', '%']];

export function unsupported(): Unresolved {
  return new Unresolved('its template uses Jinja that Requorum does not read');
}

/** Compiles a Jinja expression to closures, so nothing in an inventory ever runs as code. */
export function compileExpression(text: string): Expression {
  const tokens: string[] = text.match(TOKEN) ?? [];
  if (tokens.length > MOST_TOKENS) throw unsupported();
  const accept = (token: string): boolean => tokens[0] === token && tokens.shift() !== undefined;
  const next = (): string => tokens.shift() ?? '';
  const all = (expressions: Expression[], scope: Scope): Value[] => expressions.map((expression) => expression(scope));

  function closed<T>(inside: T, end: string): T {
    if (!accept(end)) throw unsupported();
    return inside;
  }

  function list(end: string): Expression[] {
    const items: Expression[] = [];
    while (!accept(end)) {
      items.push(conditional());
      if (!accept(',')) return closed(items, end);
    }
    return items;
  }

  function conditional(): Expression {
    const yes = either();
    if (!accept('if')) return yes;
    const condition = either();
    const no = accept('else') ? conditional() : () => '';
    return (scope) => (isTrue(condition(scope)) ? yes : no)(scope);
  }

  function logical(word: 'and' | 'or', operand: () => Expression): Expression {
    const left = operand();
    if (!accept(word)) return left;
    const right = logical(word, operand);
    return (scope) => {
      const value = left(scope);
      return isTrue(value) === (word === 'or') ? value : right(scope);
    };
  }

  function either(): Expression {
    return logical('or', () => logical('and', negation));
  }

  function negation(): Expression {
    if (!accept('not')) return binary(0);
    const operand = negation();
    return (scope) => !isTrue(operand(scope));
  }

  function binary(level: number): Expression {
    const operators = LEVELS[level];
    if (!operators) return filtered(signed());
    let result = binary(level + 1);
    while (operators.includes(tokens[0] ?? '')) {
      const [left, operate, right] = [result, named(OPERATORS, 'operator', next()), binary(level + 1)];
      result = (scope) => operate(left(scope), right(scope));
    }
    return result;
  }

  function signed(): Expression {
    if (!accept('-')) return accessed(primary());
    const operand = signed();
    return (scope) => -numberOf(operand(scope));
  }

  function filtered(subject: Expression): Expression {
    if (accept('|')) {
      const name = next();
      const args = accept('(') ? list(')') : [];
      return filtered((scope) => named(FILTERS, 'filter', name)(subject(scope), ...all(args, scope)));
    }
    if (!accept('is')) return subject;
    const [negated, name] = [accept('not'), next()];
    return filtered((scope) => named(TESTS, 'test', name)(subject(scope)) !== negated);
  }

  function accessed(subject: Expression): Expression {
    if (accept('[')) return accessed(closed(subscript(subject), ']'));
    if (!accept('.')) return subject;
    const name = next();
    if (!accept('(')) return accessed((scope) => itemOf(subject(scope), /^\d+$/.test(name) ? Number(name) : name));
    const args = list(')');
    return accessed((scope) => named(METHODS, 'method', name)(subject(scope), ...all(args, scope)));
  }

  function subscript(subject: Expression): Expression {
    const from = tokens[0] === ':' ? () => 0 : conditional();
    if (!accept(':')) return (scope) => itemOf(subject(scope), from(scope));
    const to = tokens[0] === ']' ? () => Infinity : conditional();
    return (scope) => {
      const whole = subject(scope);
      return (typeof whole === 'string' ? whole : itemsOf(whole)).slice(numberOf(from(scope)), numberOf(to(scope)));
    };
  }

  function primary(): Expression {
    const token = next();
    if (token === '(') return closed(conditional(), ')');
    if (token === '[') {
      const items = list(']');
      return (scope) => all(items, scope);
    }
    const constant = /^['"]./s.test(token)
      ? token.slice(1, -1)
      : /^\d+$/.test(token)
        ? Number(token)
        : CONSTANTS.get(token.toLowerCase());
    if (constant !== undefined) return () => constant;
    if (!/^[a-z_]/i.test(token)) throw unsupported();
    if (!accept('(')) return (scope) => scope(token);
    const args = list(')');
    return (scope) => {
      const [first = null, ...rest] = all(args, scope);
      return named(GLOBALS, 'function', token)(first, ...rest);
    };
  }

  const expression = conditional();
  if (tokens.length > 0) throw unsupported();
  return expression;
}
