import { exec } from 'node:child_process';
import { existsSync } from 'node:fs';
import { isIP } from 'node:net';
import { devNull, homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { RequorumError } from '../../shared/errors';
import { memo } from '../../shared/memo';
import type { ConnectOptions } from '../../shared/model';
import { expandHome } from '../home';
import { hopOfCommand, parseArguments, parseHop, type Hop } from './arguments';
import { badDirective, directive, readConfig, type Directive } from './config';
import { LOGIN_LIMIT_MS } from './connection';
import { unreachable } from './failures';
import type { Prompts } from './prompts';
import { Settings } from './settings';
import type { Route, SshTarget } from './types';

const MOST_HOPS = 8;
const WINDOWS = process.platform === 'win32';
const SYSTEM_FOLDER = WINDOWS ? join(process.env.PROGRAMDATA ?? '', 'ssh') : '/etc/ssh';
const DEFAULT_KEYS = ['id_ed25519', 'id_ecdsa', 'id_rsa', 'id_ed25519_sk', 'id_ecdsa_sk'];
/** Libraries that the system's ssh loads. */
const PROVIDERS = ['pkcs11provider', 'securitykeyprovider'];
const ALGORITHMS = [
  'ciphers',
  'macs',
  'kexalgorithms',
  'hostkeyalgorithms',
  'pubkeyacceptedalgorithms',
  'pubkeyacceptedkeytypes',
];

/** A machine as it was asked for, before any SSH config is applied. */
interface Request extends Hop, Pick<SshTarget, 'defaultPort' | 'locate'> {
  name: string;
  password: string | null;
  bastion: Request | null;
}

/** Gives the relative paths on an inventory's ssh command line the meaning that they have for Ansible. */
function located<Given extends Omit<Hop, 'alias'>>(given: Given, locate: SshTarget['locate']): Given {
  if (!locate) return given;
  const find = (path: string): string => (isAbsolute(path) || /^([~%$]|none$)/i.test(path) ? path : locate(path));
  const directives = given.directives.map((one) =>
    ['identityfile', 'certificatefile'].includes(one.keyword) ? { ...one, words: one.words.map(find) } : one,
  );
  return { ...given, directives, configFile: given.configFile && find(given.configFile) };
}

function agentOf(settings: Settings): string | null {
  const word = settings.word('identityagent') ?? 'SSH_AUTH_SOCK';
  const variable = /^(?:\$|(?=SSH_AUTH_SOCK$))(\w+)$/.exec(word)?.[1];
  if (!variable) return settings.paths('identityagent')[0] ?? null;
  return process.env[variable] || (WINDOWS ? String.raw`\\.\pipe\openssh-ssh-agent` : null);
}

function connectTimeoutOf(settings: Settings): number | null {
  // Inventories carry long timeouts that suit a playbook, but would stall a diagnosis.
  const own = settings.all('connecttimeout').find(({ fromInventory }) => !fromInventory);
  const [, count, unit] = /^(\d+)([sm]?)$/i.exec(own?.words[0] ?? '') ?? [];
  return Number(count) * (unit?.toLowerCase() === 'm' ? 60_000 : 1000) || null;
}

function checkedAddress(host: string, address: string): string {
  const bare = address.replace(/^\[(.*)\]$/, '$1');
  if (isIP(bare) || /^\w[\w.-]{0,254}$/.test(bare)) return bare;
  const message = `${JSON.stringify(address)} is not a host name or an IP address.`;
  throw unreachable(host, 'name-unknown', message, `Correct the address of ${host}.`);
}

/** Combines the inventory, the command line and the SSH config, in Ansible's order of precedence. */
export class Router {
  private readonly configs = new Map<string, Directive[][]>();

  constructor(
    private readonly options: ConnectOptions,
    private readonly prompts: Prompts,
  ) {}

  async route(target: SshTarget): Promise<Route> {
    return this.resolve(this.request(target), 0);
  }

  private request(target: SshTarget): Request {
    this.prompts.learn(target.password);
    this.prompts.learn(target.sudoPassword);
    const source = { origin: `the inventory's SSH settings for ${target.name}`, fromInventory: true };
    const { directives, configFile } = located(parseArguments(target.sshArguments, source), target.locate);
    const variables = Object.entries({
      user: target.user ?? this.options.user,
      port: target.port,
      identityfile: target.privateKey ?? this.options.privateKey,
    }).flatMap(([keyword, value]) => (value ? directive(keyword, String(value), source) : []));
    return {
      name: target.name,
      alias: target.address,
      password: target.password,
      directives: [...variables, ...directives.filter(({ keyword }) => keyword !== 'connecttimeout')],
      configFile,
      defaultPort: target.defaultPort,
      locate: target.locate,
      bastion: target.bastion && this.request(target.bastion),
    };
  }

  private async resolve(request: Request, depth: number): Promise<Route> {
    const { name, password } = request;
    const settings = new Settings(checkedAddress(name, request.alias));
    for (const given of request.directives) settings.add(given);
    const bastion = settings.all('proxy').length === 0 ? request.bastion : null;
    await settings.apply(this.withDefaultPort(request, this.configsFor(request)), async (match, command, expanded) => {
      await this.allow(name, match, command);
      return new Promise((done) => exec(expanded, { timeout: LOGIN_LIMIT_MS }, (error) => done(!error)));
    });
    for (const provider of PROVIDERS.flatMap((keyword) => settings.all(keyword))) {
      await this.allow(name, provider, provider.text);
    }

    const [proxy] = bastion ? [] : settings.all('proxy').filter(({ text }) => text.toLowerCase() !== 'none');
    const jump = bastion ?? (proxy ? this.jumpOf(proxy, request) : null);
    if (proxy && depth >= MOST_HOPS) throw badDirective(proxy, `the way to ${name} goes round in a circle`);
    if (proxy && !jump) await this.allow(name, proxy, proxy.text);

    const home = join(homedir(), '.ssh');
    const filesOr = (keyword: string, folder: string, file: string): string[] =>
      settings.word(keyword) ? [...settings.paths(keyword), devNull] : [join(folder, file), join(folder, `${file}2`)];
    const hostKeyAlias = settings.word('hostkeyalias');
    return {
      name,
      hostname: checkedAddress(name, settings.hostname),
      port: settings.port,
      user: settings.user,
      password,
      keyFiles: settings.paths('identityfile'),
      defaultKeyFiles: settings.word('identityfile') ? [] : this.defaultKeys(home),
      certificateFiles: settings.paths('certificatefile'),
      identitiesOnly: settings.enabled('identitiesonly'),
      agent: agentOf(settings),
      hostKeyAlias: hostKeyAlias ? checkedAddress(name, hostKeyAlias) : null,
      knownHostsFiles: [
        ...(this.options.knownHosts ? [this.options.knownHosts] : filesOr('userknownhostsfile', home, 'known_hosts')),
        ...filesOr('globalknownhostsfile', SYSTEM_FOLDER, 'ssh_known_hosts'),
      ],
      hashKnownHosts: settings.enabled('hashknownhosts'),
      connectTimeoutMs: connectTimeoutOf(settings),
      jump: jump && (await this.resolve(jump, depth + 1)),
      proxyCommand: proxy && !jump ? settings.command(proxy.text) : null,
      proxyOrigin: proxy && !jump ? proxy.origin : null,
      systemOptions: [...PROVIDERS, ...ALGORITHMS]
        .flatMap((keyword) => settings.all(keyword))
        .map(({ keyword, text }) => `${keyword}=${text}`),
    };
  }

  /** Only a jump host can lack a named key when --private-key is given. It is likely to take the same one. */
  private defaultKeys(home: string): string[] {
    const { privateKey } = this.options;
    return [...(privateKey ? [privateKey] : []), ...DEFAULT_KEYS.map((key) => join(home, key))];
  }

  /** The last machine before the host. Null for a command that has to be run. */
  private jumpOf(proxy: Directive, { configFile, locate }: Request): Request | null {
    const hop = (given: Hop): Request => ({ ...given, name: given.alias, password: null, bastion: null });
    if (proxy.keyword === 'proxycommand') {
      const given = hopOfCommand(proxy);
      return given && hop(proxy.fromInventory ? located(given, locate) : given);
    }
    const chain = (proxy.words[0] ?? '').split(',');
    const last = parseHop(chain.pop() ?? '', proxy);
    if (chain.length > 0) last.directives.push(directive('proxyjump', chain.join(','), proxy));
    return hop({ ...last, configFile });
  }

  /** The port in ansible.cfg beats the usual SSH config, but like the rest of that file it yields to a flag. */
  private withDefaultPort({ defaultPort }: Request, configs: Directive[][]): Directive[][] {
    if (!defaultPort) return configs;
    const port = [directive('port', String(defaultPort), { origin: 'ansible.cfg', fromInventory: true })];
    return this.options.sshConfig ? [...configs, port] : [port, ...configs];
  }

  private configsFor({ configFile }: Request): Directive[][] {
    const named = configFile ?? this.options.sshConfig;
    return memo(this.configs, named ?? '', () => {
      const home = join(homedir(), '.ssh');
      if (!named) {
        const system = readConfig(join(SYSTEM_FOLDER, 'ssh_config'), SYSTEM_FOLDER, false);
        return [readConfig(join(home, 'config'), home, false), system];
      }
      if (['none', '/dev/null'].includes(named)) return [];
      if (existsSync(expandHome(named))) return [readConfig(expandHome(named), home, named !== this.options.sshConfig)];
      throw new RequorumError('input', `The SSH config ${named} does not exist.`, 'Check its path.');
    });
  }

  private async allow(host: string, { fromInventory, origin }: Directive, code: string): Promise<void> {
    if (!fromInventory || (await this.prompts.allowsLocalCode(code, origin))) return;
    const message = `To reach ${host}, something from ${origin} would run on your machine, and that was not approved.`;
    throw unreachable(host, 'bastion', message, 'Approve it when asked, or move it into your own SSH config.');
  }
}
