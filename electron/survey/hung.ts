import { addressIn, isWildcard, withAddress } from '../../shared/addresses';
import { urlsOf, type Instance } from '../../shared/model';
import { tlsOptions } from '../etcd/gateway';
import { CURL, run, sh } from '../host';
import type { Shell } from '../ssh/types';
import { supervisorOf } from '../supervisors';

const CURL_TIMED_OUT = 28;
/** etcd opens its ports before it has loaded its data, which for the largest database takes some minutes. */
const LONGEST_START_SECONDS = 600;

/**
 * For a member whose client port gave no answer. One that only lacks a quorum still answers on its peer port, and one
 * that is starting uses the processor.
 */
export async function isHung(shell: Shell, member: Instance): Promise<boolean> {
  const [listened] = urlsOf(member, 'listen-peer-urls');
  if (!listened) return false;
  const url = isWildcard(addressIn(listened)) ? withAddress(listened, '127.0.0.1') : listened;
  const script = sh`
    pid=$(${supervisorOf(member).pids} | head -n 1)
    work() { cut -d ' ' -f 14,15 "/proc/$pid/stat" 2>/dev/null || echo ended "$1"; }
    before=$(work 1); code=0
    ${CURL} -m 1.5 ${tlsOptions(member, 'peer-')} -o /dev/null ${`${url}/raft/probing`} 2>/dev/null || code=$?
    [ -n "$pid" ] && [ $code = ${CURL_TIMED_OUT} ] || exit 0
    if [ "$(work 2)" = "$before" ] || [ -z "$(find "/proc/$pid" -maxdepth 0 -newermt ${`-${LONGEST_START_SECONDS} seconds`})" ]; then echo hung; fi`;
  return (await run(shell, script)) !== '';
}
