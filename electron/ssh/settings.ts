import { createHash } from 'node:crypto';
import { homedir, hostname as localHostname, userInfo } from 'node:os';
import { RequorumError } from '../../shared/errors';
import { expandHome } from '../home';
import { badDirective, type Directive } from './config';
import { matchesList } from './patterns';

const ACCUMULATING = new Set(['identityfile', 'certificatefile']);

/** Runs the command of a `Match exec`, and says whether it succeeded. */
type RunMatch = (directive: Directive, command: string, expanded: string) => Promise<boolean>;

function localUser(): string {
  return userInfo().username;
}

/** The options for one host, gathered as ssh does it: the first value of each wins. */
export class Settings {
  private readonly values = new Map<string, Directive[]>();
  private wantsFinalPass = false;

  constructor(private readonly alias: string) {}

  get hostname(): string {
    return this.word('hostname')?.replace(/%[h%]/g, (token) => (token === '%h' ? this.alias : '%')) ?? this.alias;
  }

  get user(): string {
    return this.word('user') ?? localUser();
  }

  get port(): number {
    const [directive] = this.all('port');
    const port = Number(directive?.words[0] ?? 22);
    if (directive && !(Number.isInteger(port) && port > 0 && port < 65536)) {
      throw badDirective(directive, `${directive.text} is not a port`);
    }
    return port;
  }

  /** ProxyJump and ProxyCommand are both found under `proxy`, since the first of either wins. */
  all(keyword: string): Directive[] {
    return this.values.get(keyword) ?? [];
  }

  word(keyword: string): string | undefined {
    return this.all(keyword)[0]?.words[0];
  }

  enabled(keyword: string): boolean {
    return /^(yes|true)$/i.test(this.word(keyword) ?? '');
  }

  paths(keyword: string): string[] {
    const variable = (_: string, name: string): string => process.env[name] ?? '';
    return this.all(keyword)
      .flatMap(({ words }) => words)
      .filter((word) => word.toLowerCase() !== 'none')
      .map((word) => this.expand(expandHome(word).replace(/\$\{(\w+)\}/g, variable), (value) => value));
  }

  /** Fills a command's tokens. A value that a shell would read as more than a word is refused. */
  command(template: string): string {
    return this.expand(template, (value, token) => {
      if (token === '%d' || /^(?!-)[\w.:@+%-]*$/.test(value)) return value;
      const message = `${JSON.stringify(value)} cannot safely stand for ${token} in a ProxyCommand or Match exec.`;
      throw new RequorumError('input', message, 'Correct that name, or use ProxyJump.');
    });
  }

  add(directive: Directive): void {
    const keyword = directive.keyword.replace(/^proxy(jump|command)$/, 'proxy');
    // Which host keys to trust is the operator's decision alone.
    if (directive.fromInventory && keyword.endsWith('knownhostsfile')) return;
    const earlier = this.all(keyword);
    if (earlier.length > 0 && (!ACCUMULATING.has(keyword) || earlier.some(({ text }) => text === directive.text)))
      return;
    this.values.set(keyword, [...earlier, directive]);
  }

  async apply(configs: Directive[][], run: RunMatch): Promise<void> {
    for (const config of configs) await this.walk(config, false, run);
    if (!this.wantsFinalPass) return;
    this.add({ keyword: 'hostname', words: ['%h'], text: '%h', origin: this.alias, fromInventory: false });
    for (const config of configs) await this.walk(config, true, run);
  }

  private async walk(config: Directive[], final: boolean, run: RunMatch): Promise<void> {
    let active = true;
    for (const directive of config) {
      if (directive.keyword === 'host') active = matchesList(directive.words, final ? this.hostname : this.alias);
      else if (directive.keyword === 'match') active = await this.matches(directive, final, run);
      else if (active && !directive.included) this.add(directive);
      else if (active) for (const included of directive.included ?? []) await this.walk(included, final, run);
    }
  }

  private async matches(directive: Directive, final: boolean, run: RunMatch): Promise<boolean> {
    const words = directive.words.flatMap((word) => /^(!?\w+)=(.+)$/.exec(word)?.slice(1) ?? [word]);
    let result = true;
    for (let word = words.shift(); word !== undefined; word = words.shift()) {
      const criterion = word.toLowerCase().replace(/^!/, '');
      this.wantsFinalPass ||= criterion === 'final';
      const argument = ['all', 'final', 'canonical'].includes(criterion) ? '' : words.shift();
      if (argument === undefined) throw badDirective(directive, `Match ${word} has no value`);
      if (!result) continue;
      const holds =
        criterion === 'exec'
          ? await run(directive, argument, this.command(argument))
          : this.holds(criterion, argument, final);
      result = holds !== word.startsWith('!');
    }
    return result;
  }

  private holds(criterion: string, argument: string, final: boolean): boolean {
    const among = (value: string, list = argument): boolean => matchesList(list.split(','), value);
    switch (criterion) {
      case 'all':
        return true;
      case 'final':
      case 'canonical':
        return final;
      case 'host':
        return among(this.hostname.toLowerCase(), argument.toLowerCase());
      case 'originalhost':
        return among(this.alias.toLowerCase(), argument.toLowerCase());
      case 'user':
        return among(this.user);
      case 'localuser':
        return among(localUser());
      case 'tagged':
        return among(this.word('tag') ?? '');
      default:
        return false;
    }
  }

  private expand(template: string, check: (value: string, token: string) => string): string {
    if (!template.includes('%')) return template;
    const { hostname, port, user, alias } = this;
    const tokens: Record<string, string> = {
      '%%': '%',
      '%C': createHash('sha1').update(`${localHostname()}${hostname}${port}${user}`).digest('hex'),
      '%d': homedir(),
      '%h': hostname,
      '%i': String(userInfo().uid),
      '%k': this.word('hostkeyalias') ?? alias,
      '%L': localHostname().replace(/\..*/, ''),
      '%l': localHostname(),
      '%n': alias,
      '%p': String(port),
      '%r': user,
      '%u': localUser(),
    };
    return template.replace(/%./g, (token) => (tokens[token] === undefined ? token : check(tokens[token], token)));
  }
}
