import { dirname, extname, join, resolve } from 'node:path';
import { RequorumError } from '../../shared/errors';
import type { Ask } from '../../shared/model';
import type { AnsibleConfig } from './ansible-config';
import { Encrypted } from './entries';
import { approveScript, inspect, isScript, listFolder, readText } from './files';
import { Graph } from './graph';
import { parseIni } from './parse/ini';
import { LIST_ADVICE, parseStructured, variablesIn } from './parse/structured';
import { mappingIn, parseYaml } from './parse/yaml';
import { isEncrypted, type Vault } from './vault';

/** Kubespray writes keys and kubeconfigs into the last three. */
const OTHER_FOLDERS = ['group_vars', 'host_vars', 'vars_plugins', 'credentials', 'artifacts', 'patches'];
/** A password file would read as a list of one host, and so be shown. */
const OTHER_FILE = /^(readme|license|makefile|vagrantfile|id_\w+)$|vault.?(pass|pw|key)|passw/i;
const INVENTORY_FILE = /^[^.]*$|\.(ini|ya?ml|json|py|sh|hosts|inv|inventory)$/i;

/** The folder that holds group_vars and host_vars. */
export function baseFolder(path: string): string {
  return inspect(path).isDirectory() ? path : dirname(path);
}

/** The vault's password files, `passwordFile` and that of ansible.cfg, are left out whatever their names. */
export function inventoryFiles(path: string, config: AnsibleConfig, passwordFile?: string): string[] {
  const secret = [passwordFile && resolve(passwordFile), config.vaultPasswordFile];
  return filesUnder(path).filter((file) => !secret.includes(file));
}

function filesUnder(path: string): string[] {
  if (!inspect(path).isDirectory()) return [path];
  const files = listFolder(path)
    .filter((name) => !OTHER_FOLDERS.includes(name) && !OTHER_FILE.test(name))
    .flatMap((name) =>
      INVENTORY_FILE.test(name) || inspect(join(path, name)).isDirectory() ? filesUnder(join(path, name)) : [],
    );
  // Many releases of Ansible skip .ini files in a folder, so a forgotten one must not override the others.
  return [...files.filter((file) => extname(file) === '.ini'), ...files.filter((file) => extname(file) !== '.ini')];
}

/** The content decides, since files are often named `hosts`, or keep an extension that no longer fits. */
export function isStructured(text: string): boolean {
  const first = /^[^\S\r\n]*([^\s#;].*)/m.exec(text)?.[1] ?? '';
  return /^(---|%YAML|```|\/\/|\{|- |[^\s=[]*[^\s=:]\s*:(\s|$))/.test(first);
}

async function runScript(file: string, text: string, graph: Graph, ask: Ask): Promise<void> {
  const run = await approveScript(file, text, ask, LIST_ADVICE);
  const output = `${file} --list`;
  const known = graph.hosts.size;
  const root = parseYaml(await run('--list'), output);
  parseStructured(root, graph);
  if (mappingIn(root, 'an inventory').has('_meta')) return;
  for (const { name, source } of [...graph.hosts.values()].slice(known)) {
    const entry = parseYaml(await run('--host', name), `${file} --host ${name}`);
    graph.addHosts(name, graph.all, variablesIn(entry, `the variables of ${name}`), source);
  }
}

export function parseInventory(text: string, file: string, graph: Graph): void {
  if (isStructured(text)) parseStructured(parseYaml(text, file), graph);
  else parseIni(text, file, graph);
}

export async function readGraph(path: string, files: string[], vault: Vault, ask: Ask): Promise<Graph> {
  const graph = new Graph();
  // A folder may hold scripts that have nothing to do with its hosts.
  const skipDeclined = (error: unknown): void => {
    const declined = error instanceof RequorumError && error.kind === 'refused';
    if (!declined || !inspect(path).isDirectory()) throw error;
  };
  for (const file of files) {
    const text = readText(file);
    if (isScript(text)) await runScript(file, text, graph, ask).catch(skipDeclined);
    else if (!isEncrypted(text)) parseInventory(text, file, graph);
    else parseInventory(await vault.require(new Encrypted(text, { file, line: 1 })), file, graph);
  }
  graph.validate();
  if (graph.hosts.size === 0) {
    throw new RequorumError(
      'input',
      `${path} lists no hosts.`,
      "Choose the cluster's inventory, or give one node's address.",
    );
  }
  return graph;
}
