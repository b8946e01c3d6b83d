import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadInventory } from './load';

// Each expected file holds the hosts that Ansible 2.17 resolves from the folder of the same name.
const fixtures = join(__dirname, 'fixtures');
const cases = readdirSync(fixtures).flatMap((name) => /^(.*)\.expected\.json$/.exec(name)?.[1] ?? []);

test.each(cases)('%s resolves as in Ansible, from its file and from its folder', async (name) => {
  const expected = JSON.parse(readFileSync(join(fixtures, `${name}.expected.json`), 'utf8'));
  const passwordFile = join(fixtures, name, 'vault-password.txt');
  for (const path of [join(fixtures, name, expected.source), join(fixtures, name)]) {
    const options = { inventory: path, vaultPasswordFile: existsSync(passwordFile) ? passwordFile : undefined };
    const { inventory } = await loadInventory(options, () => Promise.reject(new Error('Nothing should be asked')));
    expect(inventory.hosts).toMatchObject(expected.hosts);
    expect(inventory.name).toBe(name);
  }
});
