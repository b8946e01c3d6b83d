import { expect, it } from 'vitest';
import { parseUnit } from './systemd-detect';

const UNIT = '/etc/systemd/system/etcd.service';
const shown = (flags = '', more = '') =>
  `MainPID=7\nExecStart={ path=/usr/local/bin/etcd ; argv[]=/usr/local/bin/etcd${flags} ; ignore_errors=no }\n` +
  `EnvironmentFiles=/etc/etcd.env (ignore_errors=no)\nFragmentPath=${UNIT}\n${more}` +
  `file ${btoa('[Service]\n')} ${UNIT}\nfile ${btoa('ETCD_NAME=etcd1\nETCD_ROOT_PASSWORD=secret\n')} /etc/etcd.env\n`;

it('keeps only the settings that it knows', async () => {
  expect((await parseUnit('main', shown())).installed).toMatchObject([{ process: 'running', forceFlagIn: [] }]);
  expect((await parseUnit('main', shown())).installed[0].settings).toEqual({ name: 'etcd1' });
});

it.each([shown(' --force-new-cluster'), shown('', 'Environment=ETCD_FORCE_NEW_CLUSTER=true\n')])(
  'sees a force flag that is gone from the disk but still loaded',
  async (output) => expect((await parseUnit('main', output)).installed[0].forceFlagIn).toEqual([UNIT]),
);

it('names what it cannot drive', async () => {
  expect((await parseUnit('main', shown('', 'Wrapped=yes\n'))).unsupported).toContain('Docker');
  expect((await parseUnit('main', shown(' --name a'))).unsupported).toContain('environment file');
});
