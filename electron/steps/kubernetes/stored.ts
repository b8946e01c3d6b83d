import type { ApiServer } from '../../../shared/model';
import { makeFolder, run, sh, succeeds } from '../../host';
import { Api, configMapPath, type ConfigMap } from '../../kubernetes/api';
import { retry, type Scope } from '../work';

function asidePath({ plan, step }: Scope, name: string): string {
  return `${plan.asideFolder}/objects/${`${step.id}/${name}`.replaceAll('/', '.')}.json`;
}

/** Sets a copy of an object aside on the host, before it is changed. The first copy is the one that stays. */
export async function keepObject(scope: Scope, host: string, name: string, object: object): Promise<void> {
  const file = asidePath(scope, name);
  const text = JSON.stringify(object);
  const script = sh`
    ${makeFolder(`${scope.plan.asideFolder}/objects`)}
    cat >${file}.new; [ "$(wc -c <${file}.new)" -eq ${Buffer.byteLength(text)} ]
    sync ${file}.new; if [ -e ${file} ]; then rm ${file}.new; else mv ${file}.new ${file}; fi`;
  await scope.run(host, script, { stdin: text });
  scope.backup(host, file, `${name} as it was`);
}

/** Changes the texts in a ConfigMap. Resolves to false if it is absent, or `change` leaves it as it is. */
export function editConfigMap(
  scope: Scope,
  api: Api,
  name: string,
  change: (text: string, key: string) => string,
): Promise<boolean> {
  return retry(scope, `the ConfigMap ${name} to be written`, async () => {
    const map = await api.get<ConfigMap>(configMapPath(name));
    const before = Object.entries(map?.data ?? {}).filter(([key, text]) => change(text, key) !== text);
    if (!map || before.length === 0) return false;
    await keepObject(scope, api.server.host, name, { data: Object.fromEntries(before) });
    const data = Object.fromEntries(before.map(([key, text]) => [key, change(text, key)]));
    await api.patch(configMapPath(name), { metadata: { resourceVersion: map.metadata.resourceVersion }, data });
    scope.info(`Rewrote the ConfigMap ${name}.`);
    return true;
  });
}

export function wasEdited(scope: Scope, host: string, name: string): Promise<boolean> {
  return succeeds(scope.shell(host), sh`[ -e ${asidePath(scope, name)} ]`);
}

export async function restoreConfigMaps(scope: Scope, server: ApiServer, names: string[]): Promise<void> {
  for (const name of names) {
    const file = asidePath(scope, name);
    const kept = await run(scope.shell(server.host), sh`[ ! -e ${file} ] || cat ${file}`);
    if (!kept) continue;
    const api = await Api.open(server, scope);
    const patch = (): Promise<void> => api.patch(configMapPath(name), JSON.parse(kept) as object);
    await retry(scope, `the ConfigMap ${name} to be put back`, patch);
  }
}
