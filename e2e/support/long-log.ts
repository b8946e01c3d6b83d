import { randomBytes } from 'node:crypto';
import { etcdOnly } from '../../electron/drill/etcd-only';
import { powerOff } from '../../electron/drill/incidents';

const WRITE_BYTES = 64 * 1024;

/** etcd logs a write before it sees that its condition fails, so the log grows and the database does not. */
async function lengthenLog({ etcd, member }, mebibytes: number) {
  const key = btoa('/absent');
  const write = {
    compare: [{ key, target: 'VERSION', version: 1 }],
    success: [{ requestPut: { key, value: randomBytes(WRITE_BYTES).toString('base64') } }],
  };
  for (let bytes = 0; bytes < mebibytes * 2 ** 20; bytes += 8 * WRITE_BYTES) {
    await Promise.all(Array.from({ length: 8 }, () => etcd.gateway.call(member(1), 'kv/txn', write)));
  }
  await etcd.write(10);
}

/** A cluster in use has a log of several segments, of 64 MB each. A new drill has next to none. */
export const quorumLostWithLog = (mebibytes: number) =>
  etcdOnly('', { spares: 2 }, (drill) => lengthenLog(drill, mebibytes), powerOff(2, 3));
