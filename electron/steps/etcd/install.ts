import { distributionOf } from '../../../shared/distributions';
import { memberName } from '../../../shared/model';
import { folderOf } from '../../../shared/paths';
import { traitsOf } from '../../../shared/queries/supervisors';
import { parseFiles, run, SEND_AS, sh } from '../../host';
import { supervisorOf } from '../../supervisors';
import { FileKeeper } from '../file-keeper';
import type { Executor } from '../work';

export const installService: Executor<'install-service'> = ({ donor, member }, scope) => {
  const { host } = member;
  const { configFile } = member.install;
  const [{ service, hold, release }, { format, setUp }] = [supervisorOf(member), distributionOf(member)];
  if (!service || !setUp) throw new Error(`etcd on ${donor.host} is not a service that can be copied.`);
  const files = new FileKeeper(scope, host);
  const changes = { ...member.settings, 'initial-cluster-state': 'existing', 'force-new-cluster': null };
  const own = Object.entries(member.settings).flatMap(([setting, value]) =>
    donor.settings[setting] === value ? [] : `+${format.spell(setting, value)}`,
  );
  // The events cluster is installed at the same time, and must not write the same files.
  const wrappers = member.cluster === 'main' ? setUp.wrappers : [];
  const list = sh`
    for file in ${service.files} ${configFile} ${wrappers.map((name) => `${folderOf(traitsOf(member).program ?? '')}/${name}`)}; do
      [ ! -f "$file" ] || { ${SEND_AS} "$file" <"$file"; stat -Lc 'mode %a %n' "$file"; }
    done`;
  return {
    commands: [hold(1), service.enable],
    diffs: [
      {
        path: service.definition,
        lines: [`+# All of it as on ${donor.host}, with its drop-ins and environment files`],
      },
      { path: configFile, lines: [`+# As on ${donor.host}, but for:`, ...own] },
    ],
    async apply() {
      const [listed] = await Promise.all([run(scope.shell(donor.host), list), scope.run(host, hold(1))]);
      const modes = new Map([...listed.matchAll(/^mode (\d+) (.+)$/gm)].map(([, mode, path]) => [path, mode]));
      // The unit goes last: without its configuration, a survey could not tell what it is.
      for (const [path, original] of [...parseFiles(listed)].reverse()) {
        if (path === service.holdFile) continue;
        const text = setUp.rename(original, donor, { host, name: memberName(member) });
        await files.write(path, path === configFile ? format.edit(text, changes) : text, modes.get(path));
        const folders = (path === configFile && setUp.foldersFor?.(text)) || [];
        if (folders.length > 0) await scope.run(host, sh`mkdir -p ${folders}`);
      }
      await scope.run(host, service.enable);
    },
    async undo() {
      await scope.run(host, service.disable);
      await files.undo(release);
    },
  };
};
