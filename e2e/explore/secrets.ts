import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { WITNESS } from '../../electron/drill/kubeadm/install';
import { LOGIN } from './layouts';
import { readDisk } from './shell';
import { SECRET, type World } from './world';

const FOLDERS = '$ROOT/etc/ssl/etcd $ROOT/etc/etcd $ROOT/etc/kubernetes';
/** The first line of a key is much the same in all keys. */
const SECOND_LINE_OF_KEYS = `grep -rhsA2 'BEGIN.*PRIVATE KEY' ${FOLDERS} | grep -A2 BEGIN | awk 'NR % 4 == 3' || true`;
const SHAPES = [/BEGIN [A-Z ]*PRIVATE KEY-----(\\n|\s)+[\w+/]{20}/, /\b[a-z0-9]{6}\.(?=[a-z]*\d)[a-z0-9]{16}\b/];

/** A text has three forms in base64, by where it begins. */
const formsOf = (secret: string) => [secret, ...[0, 1, 2].map((skip) => btoa(secret.slice(skip)).slice(0, -4))];

/** The secrets that are found in the files of a folder, as "FILE holds SECRET". */
export async function leaksIn(folder: string, world: World) {
  const keys = await Promise.all(world.lab.hosts.map((host) => readDisk(host, SECOND_LINE_OF_KEYS)));
  const ownKey = readFileSync(world.lab.privateKey, 'utf8').split('\n')[4];
  const lines = [...new Set(keys.join('').split('\n'))].filter((line) => line.length > 40);
  const secrets = [LOGIN, SECRET, WITNESS.value, ownKey, ...lines].flatMap(formsOf);
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files.flatMap(({ parentPath, name }) => {
    const text = readFileSync(join(parentPath, name), 'latin1');
    const found = [
      ...secrets.filter((secret) => text.includes(secret)),
      ...SHAPES.flatMap((it) => it.exec(text) ?? []),
    ];
    return found.map((secret) => `${name} holds ${secret.slice(0, 26)}`);
  });
}
