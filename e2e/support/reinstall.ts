import type { LabHost } from '../../electron/drill/host';
import { machine } from '../../electron/drill/machine';
import { run, sh } from '../../electron/host';

/** Boots a blank disk at the same address. It has a new host key, which `known_hosts` learns unless told not to. */
export async function reinstall(host: LabHost, { trustNewKey = true } = {}) {
  await host.powerOff();
  await host.unblock();
  await run(machine, sh`cd ${host.folder}; umount --lazy root; rm -rf upper work`);
  await host.mountDisk([]);
  if (trustNewKey) host.lab.trust(host);
  await host.powerOn();
}
