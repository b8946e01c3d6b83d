import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { split } from 'shlex';
import { RequorumError } from '../../shared/errors';
import { memo } from '../../shared/memo';
import type { Ask, ConnectOptions } from '../../shared/model';
import { expandHome } from '../home';
import { UnreachableError, type SshTarget } from '../ssh/types';
import type { AnsibleConfig } from './ansible-config';
import type { Host } from './graph';
import type { HostList, ListedHost } from './host-list';
import { applyEdit, describeHost, readAddress } from './hosts';
import { readSetting, SETTINGS, type Reading, type SettingName } from './settings';

const OWN_PROXY = /^(-J|(-o\s*)?Proxy(Command|Jump)\b)/i;

/** Works out how to log in to a host, when it is first contacted. Only this asks the operator for missing values. */
export class TargetResolver {
  readonly secrets = new Set<string>();
  private readonly answers = new Map<string, Promise<string | null>>();

  constructor(
    private readonly hostList: HostList,
    private readonly options: ConnectOptions,
    private readonly config: AnsibleConfig,
    private readonly ask: Ask,
  ) {}

  async of(name: string): Promise<SshTarget> {
    const listed = this.hostList.get(name);
    if (!listed)
      throw new RequorumError('input', `There is no host named ${name}.`, 'Check the name, or add the host.');
    const target = await this.direct(listed);
    const [first = ''] = this.hostList.store.hostsOf('bastion') ?? [];
    const bastion = this.hostList.get('bastion') ?? this.hostList.get(first);
    const hasOwnProxy = target.sshArguments.some((argument) => OWN_PROXY.test(argument));
    if (!bastion || hasOwnProxy || listed.description.roles.includes('bastion')) return target;
    const hop = await this.direct(bastion);
    // Kubespray logs in to the bastion with the key of the host behind it.
    return { ...target, bastion: { ...hop, privateKey: hop.privateKey ?? target.privateKey } };
  }

  private async direct(listed: ListedHost): Promise<SshTarget> {
    const { host, edit, description } = listed;
    const address = edit?.address ?? (await this.need(listed, 'address')) ?? host.name;
    const user = edit?.user ?? (await this.need(listed, 'user'));
    const port = edit?.port ?? (Number(await this.need(listed, 'port')) || null);
    const privateKey = await this.need(listed, 'privateKey');
    const sshArguments: string[] = [];
    for (const name of ['sshArgs', 'commonArgs', 'extraArgs'] as const) {
      sshArguments.push(...split((await this.need(listed, name)) ?? ''));
    }
    const password = await this.secret(listed, 'password');
    const sudoPassword = await this.secret(listed, 'sudoPassword');
    if (host.source) Object.assign(description, describeHost(this.hostList.store, host));
    applyEdit(description, { name: host.name, address, port, user });
    return {
      name: host.name,
      address,
      port,
      user: user ?? this.options.user ?? this.config.user ?? null,
      privateKey: privateKey ? this.locate(privateKey) : (this.options.privateKey ?? this.config.privateKey ?? null),
      password,
      sudoPassword,
      sshArguments,
      bastion: null,
      defaultPort: this.config.port,
      becomeMethod: readSetting(this.hostList.store, host, 'becomeMethod').text,
      locate: (path) => this.locate(path),
    };
  }

  /**
   * Asks for the vault password if the value cannot be had without it, or if an encrypted file could change
   * where or as whom to log in. Otherwise, an encrypted file is left shut.
   */
  private async read(host: Host, name: SettingName): Promise<Reading> {
    const { store } = this.hostList;
    const reading = name === 'address' ? readAddress(store, host) : readSetting(store, host, name);
    const decisive = name === 'address' || (name === 'user' && (reading.text !== null || !this.options.user));
    const [encrypted] = reading.problem || decisive ? reading.locked : [];
    return encrypted && (await store.vault.unlock(encrypted)) !== null ? this.read(host, name) : reading;
  }

  /** One that cannot be worked out is left to the SSH client, which asks for it only if the host does. */
  private async secret(listed: ListedHost, name: SettingName): Promise<string | null> {
    const { text } = await this.read(listed.host, name);
    if (text) this.secrets.add(text);
    return text;
  }

  private async need(listed: ListedHost, name: SettingName): Promise<string | null> {
    const reading = await this.read(listed.host, name);
    if (!reading.problem) return reading.text;
    const given = name === 'user' || name === 'privateKey' ? this.options[name] : undefined;
    const answer = given ?? (reading.local ? null : await this.askOnce(listed.host.name, name, reading));
    if (answer !== null) return answer;
    const advice = reading.local
      ? 'Set ansible_host to the address of that node. Requorum never takes this machine for a cluster node.'
      : reading.locked.length > 0
        ? 'Give the vault password with --vault-password-file.'
        : 'Correct the inventory, or set the variable with -e.';
    const cause = name === 'address' || name === 'port' ? 'name-unknown' : 'login-denied';
    throw new UnreachableError(listed.host.name, { cause, message: reading.problem, advice });
  }

  /** Hosts that share a line share its answer, except for an address. */
  private askOnce(host: string, name: SettingName, { problem }: Reading): Promise<string | null> {
    const { label, clean } = SETTINGS[name];
    const title = name === 'address' ? `Enter the ${label} of ${host}` : `Enter the ${label}`;
    const key = `${title}\n${problem}`;
    return memo(this.answers, key, async () => {
      const text = await this.ask({ kind: 'text', title, detail: problem ?? '' });
      const answer = text ? clean(text) : null;
      // A question that got no usable answer is put again at the next diagnosis.
      if (answer === null) this.answers.delete(key);
      return answer;
    });
  }

  /** Ansible takes a relative path from where it runs: usually Kubespray's folder, two above the inventory. */
  private locate(file: string): string {
    const path = expandHome(file);
    const folder = this.hostList.store.folder ?? '.';
    const candidates = [resolve(path), ...['.', '..', '../..'].map((up) => resolve(folder, up, path))];
    return candidates.find((candidate) => existsSync(candidate)) ?? resolve(path);
  }
}
