import { relative, resolve, sep } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { memo } from '../../shared/memo';
import type { InventoryHost } from '../../shared/model';
import { readAnsibleConfig } from './ansible-config';
import { cannotCorrect, type Editor, type NewValue } from './correct/editor';
import { IniEditor } from './correct/ini-editor';
import { YamlEditor } from './correct/yaml-editor';
import { toJson, type Entry } from './entries';
import { isScript, readText } from './files';
import { Graph, type Host } from './graph';
import { addDynamicGroups, currentName, isBrokenGroup } from './kubespray';
import { baseFolder, inventoryFiles, isStructured, parseInventory } from './sources';
import { Evaluation, VariableStore } from './variables';
import { isEncrypted, Vault } from './vault';

interface InventoryChanges {
  /** A host that is its own replacement was reinstalled. */
  gone: { host: string; replacement: string | null }[];
  /** Hosts that take nobody's place. Each joins the groups of the host that it is `like`. */
  added?: { host: string; like: string }[];
  /** Every etcd member after the recovery, by host. */
  memberNames: Record<string, string>;
  /** Those that the inventory already lists are passed over. */
  addedHosts: InventoryHost[];
  /** New values, such as `loadbalancer_apiserver.address`. Each is written where the inventory sets it, if it does. */
  variables?: Record<string, NewValue>;
}

interface CorrectedFile {
  /** Its path within the inventory's folder, with forward slashes. */
  name: string;
  /** It holds whatever passwords the original does, so it stays out of journals and reports. */
  text: string;
}

const MEMBER_NAME = 'etcd_member_name';

function graphOf(texts: Map<string, string>): Graph {
  const graph = new Graph();
  for (const [file, text] of texts) parseInventory(text, file, graph);
  graph.validate();
  return graph;
}

class Correction {
  readonly editors = new Map<string, Editor>();
  private readonly inventories: Editor[];
  private readonly before: Graph;
  /** The inventory as edited so far. */
  private now: Graph;
  private readonly store: VariableStore;

  constructor(
    private readonly texts: Map<string, string>,
    folder: string,
  ) {
    this.before = this.now = graphOf(texts);
    this.inventories = [...texts.keys()].map((file) => this.editorOf(file));
    const withDynamicGroups = graphOf(texts);
    addDynamicGroups(withDynamicGroups);
    this.store = new VariableStore(withDynamicGroups, new Vault(() => Promise.resolve(null)), folder, []);
  }

  setVariables(variables: Record<string, NewValue>): void {
    for (const [path, value] of Object.entries(variables)) {
      const [name = '', key] = path.split('.');
      const roots = new Set(this.store.hostsOf('kube_control_plane')?.map((host) => this.entryOf(host, name)));
      for (const root of roots) {
        const entry = key ? root?.value instanceof Map && root.value.get(key) : root;
        if (entry && entry.source) this.editorOf(entry.source.file).setAt(entry.source.line, key ?? name, value);
      }
    }
  }

  moveHosts({ gone, added: alike = [], addedHosts, memberNames }: InventoryChanges): void {
    const removed = gone.filter(({ host, replacement }) => host !== replacement).map(({ host }) => host);
    const broken = [...this.before.groups.values()].filter(({ name }) => isBrokenGroup(name));
    for (const editor of this.inventories) {
      for (const host of removed) editor.remove(host);
      for (const { name } of broken) editor.empty(name);
    }
    this.now = this.readBack();
    const added = addedHosts.filter(({ name }) => !this.before.hosts.has(name) && !removed.includes(name));
    for (const { name } of added)
      if (this.inventories.some((editor) => editor.declares('all'))) this.append(name, 'all');
    const repaired = broken.flatMap((group) => this.before.hostsOf(group)).filter((host) => !removed.includes(host));
    for (const host of repaired) this.inherit(host, host);
    for (const { host, replacement } of gone) if (replacement) this.inherit(host, replacement);
    for (const { host, like } of alike) this.inherit(like, host);
    for (const host of Object.keys(memberNames)) if (!removed.includes(host)) this.join(host, this.groupNamed('etcd'));
    for (const host of added) this.define(host);
  }

  /** Kubespray takes certificates and state from the first host of these groups, so that must be a survivor. */
  putSurvivorsFirst(newMembers: string[]): void {
    for (const name of this.now.groups.keys()) {
      if (!['etcd', 'kube_control_plane'].includes(currentName(name))) continue;
      const [hosts, earlier] = [this.hostsOf(name), this.hostsOf(name, this.before)];
      const survivor = earlier.find((host) => hosts.includes(host) && !newMembers.includes(host));
      if (survivor && survivor !== hosts[0]) this.editorFor(name).putFirst(survivor, name);
    }
  }

  /** Kubespray's default member names follow the order of the hosts, which has just changed. */
  pinMemberNames(memberNames: Record<string, string>): void {
    for (const [host, name] of Object.entries(memberNames)) {
      const entry = this.entryOf(host, MEMBER_NAME);
      const file = entry?.source?.file ?? '';
      if (entry?.source && relative(this.store.folder ?? '', file).startsWith(`host_vars${sep}`)) {
        if (entry.value !== name) this.editorOf(file).setAt(entry.source.line, MEMBER_NAME, name);
      } else if (this.now.hosts.get(host)?.variables.get(MEMBER_NAME)?.value !== name) {
        this.inventories.findLast((editor) => editor.lists(host))?.setForHost(host, MEMBER_NAME, name);
      }
    }
  }

  /** Reads the result back. A wrong inventory would do more harm than none. */
  verify(path: string, { gone, variables = {} }: InventoryChanges): void {
    const after = this.readBack();
    const changed = [MEMBER_NAME, ...Object.keys(variables).map((name) => name.split('.')[0])];
    const kept = (host: Host | undefined): unknown =>
      host && toJson({ value: new Map([...host.variables].filter(([name]) => !changed.includes(name))), source: null });
    for (const [name, host] of this.before.hosts) {
      const isGone = gone.some((change) => change.host === name && change.replacement !== name);
      if (!isDeepStrictEqual(kept(after.hosts.get(name)), isGone ? undefined : kept(host))) {
        throw cannotCorrect(path, `the way in which it lists ${name} does not allow a safe edit`);
      }
    }
  }

  private editorOf(file: string): Editor {
    return memo(this.editors, file, () => {
      const text = this.texts.get(file);
      if (text === undefined) return new YamlEditor(readText(file), file);
      return isStructured(text) ? new YamlEditor(text, file) : new IniEditor(text, file);
    });
  }

  private editorFor(group: string): Editor {
    return this.inventories.find((editor) => editor.declares(group)) ?? this.editorOf([...this.texts.keys()][0] ?? '');
  }

  private entryOf(name: string, variable: string): Entry | undefined {
    const host = this.store.graph.hosts.get(name);
    return host && new Evaluation(this.store).find(host, variable);
  }

  private readBack(): Graph {
    return graphOf(new Map([...this.texts.keys()].map((file) => [file, this.editorOf(file).text()])));
  }

  private hostsOf(name: string, graph = this.now): string[] {
    const group = graph.groups.get(name);
    return group ? graph.hostsOf(group) : [];
  }

  /** The inventory's own spelling of one of Kubespray's groups. */
  private groupNamed(name: string): string {
    const spellings = [...this.before.groups.values()].filter((group) => currentName(group.name) === name);
    return (spellings.find((group) => this.before.hostsOf(group).length > 0) ?? spellings[0])?.name ?? name;
  }

  private append(host: string, group: string): void {
    this.editorFor(group).append(host, group);
    this.now.addHosts(host, this.now.declare(group, null), new Map(), null);
  }

  private join(host: string, group: string): void {
    if (!this.hostsOf(group).includes(host)) this.append(host, group);
  }

  /** Being in `broken_etcd` stands for a place in `etcd`. */
  private inherit(from: string, heir: string): void {
    const host = this.before.hosts.get(from);
    const groups = host ? this.before.groupsOf(host).reverse() : [];
    for (const group of groups) if (host?.groups.has(group) && !isBrokenGroup(group.name)) this.join(heir, group.name);
    for (const { name } of groups
      .filter((group) => isBrokenGroup(group.name))
      .sort((a, b) => (a.name < b.name ? 1 : -1))) {
      this.join(heir, this.groupNamed(currentName(name).replace('broken_', '')));
    }
  }

  private define({ name, address, port, user, bindAddress, accessAddress }: InventoryHost): void {
    this.join(name, 'all');
    const family = (ip: string | null): string => (ip?.includes(':') ? '6' : '');
    const values = {
      ansible_host: address,
      ansible_port: port,
      ansible_user: user,
      [`ip${family(bindAddress)}`]: bindAddress,
      [`access_ip${family(accessAddress)}`]: accessAddress,
    };
    const editor = this.inventories.find((candidate) => candidate.lists(name));
    for (const [variable, value] of Object.entries(values))
      if (value !== null) editor?.setForHost(name, variable, value);
  }
}

/**
 * The files that must change so that the next Kubespray run keeps the repair. Nothing is written.
 * Rejects with a refusal if the inventory is encrypted or generated, since the change then belongs elsewhere.
 */
export async function correctInventory(
  path: string,
  changes: InventoryChanges,
  vaultPasswordFile?: string,
): Promise<CorrectedFile[]> {
  const folder = baseFolder(resolve(path));
  const files = inventoryFiles(resolve(path), readAnsibleConfig(folder), vaultPasswordFile);
  const texts = new Map(files.map((file) => [file, readText(file)]));
  for (const [file, text] of texts) {
    if (isScript(text) || isEncrypted(text))
      throw cannotCorrect(file, isScript(text) ? 'it is a script' : 'it is encrypted');
  }
  const correction = new Correction(texts, folder);
  correction.setVariables(changes.variables ?? {});
  correction.moveHosts(changes);
  correction.putSurvivorsFirst(changes.gone.flatMap(({ replacement }) => replacement ?? []));
  correction.pinMemberNames(changes.memberNames);
  correction.verify(path, changes);
  return [...correction.editors]
    .map(([file, editor]) => ({ file, text: editor.text() }))
    .filter(({ file, text }) => text !== (texts.get(file) ?? readText(file)))
    .map(({ file, text }) => ({ name: relative(folder, file).replaceAll(sep, '/'), text }));
}
