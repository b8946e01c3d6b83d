import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join, sep } from 'node:path';
import { toProblem } from '../../../shared/errors';
import { fileNameOf } from '../../../shared/paths';
import { hostsOf } from '../../../shared/queries/etcd';
import { listOf } from '../../../shared/words';
import { stateFolder } from '../../home';
import { sh } from '../../host';
import { correctInventory } from '../../inventory/correct';
import { baseFolder } from '../../inventory/sources';
import type { Executor } from '../work';

/** Writes the files that must change into the state folder. The operator's own are never touched. */
export const exportInventory: Executor<'export-inventory'> = ({ gone, added = [], variables }, scope) => ({
  commands: [],
  async apply() {
    const { inventory } = scope.assessment;
    const members = scope.plan.after.find(({ cluster }) => cluster === 'main')?.members ?? [];
    const memberNames = Object.fromEntries(members.flatMap(({ host, name }) => (host && name ? [[host, name]] : [])));
    const arriving = [
      ...gone.map(({ replacement }) => replacement),
      ...hostsOf([...added, ...members.filter(({ fate }) => fate === 'added')]),
    ];
    const addedHosts = inventory.hosts.filter(({ name }) => arriving.includes(name));
    const path = inventory.path ?? '';
    const changes = { gone, added, memberNames, addedHosts, variables };
    const files = await correctInventory(path, changes, scope.connect.vaultPasswordFile).catch((error: unknown) => {
      const pins = Object.entries(memberNames).map(([host, name]) => `${name} on ${host}`);
      const text = `Correct the inventory before Kubespray runs again. ${toProblem(error).message} ${gone.length > 0 ? `Take out ${listOf(gone.map(({ host }) => host))}, and set` : 'Set'} etcd_member_name to ${listOf(pins)}.`;
      scope.followUp(null, text);
      return [];
    });
    if (files.length === 0) return 'unchanged';
    const folder = join(stateFolder(), 'inventories', fileNameOf(scope.plan.asideFolder));
    for (const { name, text } of files) {
      await mkdir(dirname(join(folder, name)), { recursive: true, mode: 0o700 });
      await writeFile(join(folder, name), text, { mode: 0o600 });
      scope.info(`Wrote ${join(folder, name)}.`);
    }
    const text = `Read the corrected inventory in ${folder}, and take it over before Kubespray runs again.`;
    scope.followUp(null, text, {
      command: sh`rsync --recursive --backup ${folder + sep} ${baseFolder(path) + sep}`.text,
    });
    return undefined;
  },
});
