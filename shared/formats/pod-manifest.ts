import { isScalar, isSeq, parseAllDocuments, type Document } from 'yaml';
import * as z from 'zod';
import type { SettingChanges } from '../model';
import { FLAG, parseFlags } from './flags';
import { withoutForceFlag } from './force-flag';
import type { ConfigFormat } from './format';

const list = <Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[]> =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);

const containerSchema = z.object({
  name: z.string(),
  image: z.string(),
  command: list(z.coerce.string()),
  args: list(z.coerce.string()),
  env: list(z.object({ name: z.string(), value: z.coerce.string().optional() })),
  volumeMounts: list(z.object({ name: z.string(), mountPath: z.string() })),
});
const podSchema = z.object({
  spec: z.object({
    containers: z.tuple([containerSchema], z.unknown()),
    volumes: list(z.object({ name: z.string(), hostPath: z.object({ path: z.string() }).optional() })),
  }),
});

interface Mount {
  hostPath: string;
  mountPath: string;
}

/** A static pod's first container. */
export interface Manifest {
  container: string;
  image: string;
  program: string;
  flags: Map<string, string>;
  environment: Map<string, string>;
  mounts: Mount[];
}

const withoutSlash = (path: string): string => path.replace(/(?<=.)\/+$/, '');

/** The kubelet reads only the first document, and lets a key be repeated. */
function podIn(text: string): Document {
  const [document] = parseAllDocuments(text, { uniqueKeys: false, merge: true, logLevel: 'error' });
  if (!document || document.errors.length > 0) throw new Error('The manifest is not valid YAML.');
  return document;
}

/** Throws without quoting the text, which may hold secrets. */
export function parseManifest(text: string, path: string): Manifest {
  let pod: z.output<typeof podSchema>;
  try {
    pod = podSchema.parse(podIn(text).toJS());
  } catch {
    throw new Error(`${path} is not a valid Pod manifest. Correct it, and look again.`);
  }
  const [{ name, image, command, args, env, volumeMounts }] = pod.spec.containers;
  const [program = '', ...words] = [...command, ...args];
  const mounts = volumeMounts.flatMap(({ name, mountPath }) => {
    const hostPath = pod.spec.volumes.find((volume) => volume.name === name)?.hostPath?.path;
    return hostPath ? { hostPath: withoutSlash(hostPath), mountPath: withoutSlash(mountPath) } : [];
  });
  const environment = new Map(env.map(({ name, value = '' }) => [name, value]));
  return { container: name, image, program, flags: parseFlags(words), environment, mounts };
}

/** Where a path in the container is on the host, or null if it is in no mount. */
export function onHost({ mounts }: Manifest, path: string): string | null {
  const [mount] = mounts
    .filter(({ mountPath }) => `${path}/`.startsWith(`${mountPath}/`))
    .sort((a, b) => b.mountPath.length - a.mountPath.length);
  return mount ? mount.hostPath + path.slice(mount.mountPath.length) : null;
}

/** Sets or removes flags of the first container. Comments and all other fields stay. */
export function editFlags(text: string, changes: SettingChanges): string {
  const document = podIn(text);
  const lists = ['command', 'args'].map((key) => document.getIn(['spec', 'containers', 0, key])).filter(isSeq);
  const wordOf = (item: unknown): string => String(isScalar(item) ? item.value : item);
  const before = JSON.stringify(lists);
  for (const [flag, value] of Object.entries(changes)) {
    let pending = value === null ? null : `--${flag}=${value}`;
    for (const { items } of lists) {
      for (let index = 0; index < items.length; index++) {
        const [, name, inline] = FLAG.exec(wordOf(items[index])) ?? [];
        if (name !== flag) continue;
        if (inline === undefined && index + 1 < items.length && !wordOf(items[index + 1]).startsWith('-')) {
          items.splice(index + 1, 1);
        }
        const item = items[index];
        if (pending !== null && isScalar(item)) item.value = pending;
        else items.splice(index--, 1);
        pending = null;
      }
    }
    if (pending !== null) lists.at(-1)?.add(document.createNode(pending));
  }
  return JSON.stringify(lists) === before ? text : document.toString({ indentSeq: false, lineWidth: 0 });
}

export const podManifest: ConfigFormat = {
  edit: editFlags,
  spell: (setting, value) => `    - --${setting}=${value}`,
  withoutForceFlag,
};
