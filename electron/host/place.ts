import { createReadStream } from 'node:fs';
import path from 'node:path';
import { PassThrough, type Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { RequorumError } from '../../shared/errors';
import { MAX_FILE_BYTES, tooLarge } from '../../shared/kubeadm/yaml';
import { formatPlace, type Place } from '../../shared/model';
import { absolutePath } from '../home';
import type { Fleet, Shell } from '../ssh/types';
import { run, Script, sh } from './script';

export type Hosts = Pick<Fleet, 'shell'>;

const ABSENT = 44;

/** A small text file, from the machine that the place names and from no other. */
export async function readPlace(place: Place, hosts: Hosts): Promise<string> {
  const bytes = await (place.host === null ? readLocal(place) : readRemote(place.host, place.path, hosts));
  if (bytes.length > MAX_FILE_BYTES) throw tooLarge(formatPlace(place));
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new RequorumError('input', `${formatPlace(place)} is not UTF-8 text.`, 'Save it as UTF-8.');
  }
}

/** A file of any size, as it is stored. */
export function streamPlace({ host, path: file }: Place, hosts: Hosts): Readable {
  if (host === null) return createReadStream(absolutePath(file), { highWaterMark: 1024 * 1024 });
  return outputOf(hosts.shell(host), sh`cat ${file}`);
}

/** A file that `place` refers to: on the same machine, and relative to its folder. */
export function placeBeside(place: Place, reference: string): Place {
  const [paths, file] = place.host === null ? [path, absolutePath(place.path)] : [path.posix, place.path];
  return { host: place.host, path: paths.resolve(paths.dirname(file), reference) };
}

async function readLocal(place: Place): Promise<Buffer> {
  return buffer(createReadStream(absolutePath(place.path), { end: MAX_FILE_BYTES })).catch(failedLocally(place));
}

/** Throws the error of a file on this machine in the operator's words. */
export function failedLocally(place: Place): (error: NodeJS.ErrnoException) => never {
  return ({ code, message }) => {
    throw code === 'ENOENT' ? noSuchFile(place) : unreadable(absolutePath(place.path), 'this machine', message);
  };
}

export function noSuchFile({ host, path: file }: Place): RequorumError {
  const advice =
    host === null
      ? `No host was searched. For a file on a host, write HOST:${file}.`
      : `Only ${host} was searched. For a file on this machine, write local:${file}.`;
  const where = host === null ? `${absolutePath(file)} on this machine` : `${file} on ${host}`;
  return new RequorumError('input', `There is no ${where}.`, advice);
}

export function requireWholePath(host: string, file: string): void {
  if (file.startsWith('/')) return;
  const message = `${host}:${file} could be in the home of your user or of root.`;
  throw new RequorumError('input', message, 'Give the whole path, starting with /.');
}

async function readRemote(host: string, file: string, hosts: Hosts): Promise<Buffer> {
  requireWholePath(host, file);
  const script = sh`[ -e ${file} ] || exit ${ABSENT}; head -c ${MAX_FILE_BYTES + 1} ${file}`;
  const { code, stdout, stderr } = await hosts.shell(host).exec(script.text);
  if (code === 0) return stdout;
  if (code !== ABSENT) throw unreadable(file, host, stderr.trim());
  throw noSuchFile({ host, path: file });
}

export function unreadable(file: string, machine: string, why: string): RequorumError {
  const advice = 'Check the path and its permissions.';
  return new RequorumError('input', `${file} on ${machine} cannot be read: ${why}`, advice);
}

/** What a script prints, as fast as it is read. Bytes pass from host to host this way, and only through memory. */
export function outputOf(shell: Shell, script: Script): Readable {
  const stream = new PassThrough();
  const onStdout = (chunk: Buffer): Promise<void> =>
    new Promise((resolve, reject) => {
      stream.once('close', reject).write(chunk, (error) => {
        stream.off('close', reject);
        return error ? reject(error) : resolve();
      });
    });
  run(shell, script, { onStdout }).then(
    () => stream.end(),
    (error: Error) => stream.destroy(error),
  );
  return stream;
}
