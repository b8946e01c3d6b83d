import { split } from 'shlex';
import { badDirective, directive, parseDirective, type Directive, type DirectiveSource } from './config';

const FLAGS_WITH_VALUE = 'BbcDEeFIiJLlmOoPpQRSWw';
const KEYWORDS: Record<string, string> = {
  I: 'pkcs11provider',
  i: 'identityfile',
  J: 'proxyjump',
  l: 'user',
  p: 'port',
};

interface SshArguments {
  directives: Directive[];
  /** `-F` */
  configFile: string | null;
  /** `-W` */
  forwardTo: string | null;
  operands: string[];
}

/** Reads ssh's command line. Flags that do not bear on how to reach a host are passed over. */
export function parseArguments(words: readonly string[], source: DirectiveSource): SshArguments {
  const result: SshArguments = { directives: [], configFile: null, forwardTo: null, operands: [] };
  const rest = [...words];
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (!word.startsWith('-')) result.operands.push(word);
    const [, flag, attached] = new RegExp(`^-\\w*?([${FLAGS_WITH_VALUE}])(.*)$`, 's').exec(word) ?? [];
    if (!flag) continue;
    const value = attached || rest.shift();
    if (!value) throw badDirective(source, `-${flag} has no value`);
    if (flag === 'o') result.directives.push(parseDirective(value.trim(), source));
    else if (flag === 'F') result.configFile = value;
    else if (flag === 'W') result.forwardTo = value;
    else if (KEYWORDS[flag]) result.directives.push(directive(KEYWORDS[flag], value, source));
  }
  return result;
}

/** One machine on the way to a host. */
export interface Hop {
  alias: string;
  directives: Directive[];
  configFile: string | null;
}

/** `[ssh://][user@]host[:port]` */
export function parseHop(text: string, source: DirectiveSource): Hop {
  const [, user, alias, port] = /^(?:ssh:\/\/)?(?:(.+)@)?(\[.+\]|[^:]+)(?::(\d+))?$/.exec(text) ?? [];
  if (!alias) throw badDirective(source, `${text} is not of the form user@host:port`);
  const directives = Object.entries({ user, port }).flatMap(([key, value]) =>
    value ? directive(key, value, source) : [],
  );
  return { alias, directives, configFile: null };
}

/**
 * `ssh -W %h:%p bastion` is the older spelling of ProxyJump. Read as such, it runs nothing on this machine,
 * and all hosts share one connection to the bastion.
 */
export function hopOfCommand(command: Directive): Hop | null {
  const plain = command.text.replace(/\[?%h\]?:%p/, 'TARGET');
  if (!/^ssh(\.exe)?\s[\w\s.,:@=/~+'"-]+$/.test(plain)) return null;
  try {
    const { directives, configFile, forwardTo, operands } = parseArguments(split(plain).slice(1), command);
    if (forwardTo !== 'TARGET' || operands.length !== 1) return null;
    const hop = parseHop(operands[0] ?? '', command);
    return { alias: hop.alias, directives: [...directives, ...hop.directives], configFile };
  } catch {
    return null;
  }
}
