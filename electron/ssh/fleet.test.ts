import { expect, test } from 'vitest';
import { createFleet } from './fleet';

const target = {
  ...{ name: 'n1', address: '127.0.0.1', port: null, user: null, privateKey: null, bastion: null },
  ...{ password: 'hunter2', sudoPassword: null },
  sshArguments: ['-oIdentityAgent=none', '-o', 'ProxyCommand=TOKEN=unlisted; echo hunter2 and sesame are wrong >&2'],
};

test.skipIf(process.platform === 'win32').each(['yes', null])(
  'no failure quotes a proxy command (%s)',
  async (answer) => {
    const known = { otherSecrets: () => ['sesame'] };
    const fleet = createFleet(
      async () => target,
      { sshConfig: 'none' },
      async () => answer,
      known,
    );
    const { failure } = await fleet
      .shell('n1')
      .exec('true')
      .catch((error) => error);
    await fleet.close();
    expect(JSON.stringify(failure)).not.toMatch(/unlisted|hunter2|sesame/);
    expect(JSON.stringify(failure)).toContain("the inventory's SSH settings for n1");
  },
);
