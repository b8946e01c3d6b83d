import fc from 'fast-check';
import { expect, it } from 'vitest';
import { editEnvFile, parseEnvFile } from './env-file';

it('reads the forms that systemd accepts', () => {
  const text = `# ETCD_NAME=no \\\n  ETCD_NAME = "a b" \r\n;ETCD_X=1\nETCDCTL_KEY=k\nETCD_INITIAL_CLUSTER=a=1,\\\nb=2\nETCD_DATA_DIR='/d'`;
  expect(parseEnvFile(text)).toEqual([
    ['name', 'a b'],
    ['initial-cluster', 'a=1,b=2'],
    ['data-dir', '/d'],
  ]);
});

it('changes only the lines that it is asked to', () => {
  const text = '# note\r\nETCD_NAME=a\r\nETCD_NAME_X=a\r\nETCD_OLD=1\r\nOTHER=1';
  expect(editEnvFile(text, { name: 'b', old: null, added: 'x y' })).toBe(
    '# note\r\nETCD_NAME=b\r\nETCD_NAME_X=a\r\nOTHER=1\r\nETCD_ADDED="x y"\r\n',
  );
  expect(() => editEnvFile(text, { name: 'a\nETCD_FORCE_NEW_CLUSTER=true' })).toThrow('line break');
});

it('reads back whatever it wrote, and a second edit changes nothing', () => {
  const setting = fc.constantFrom('name', 'data-dir', 'initial-cluster', 'wal-dir');
  const settings = fc.dictionary(setting, fc.stringMatching(/^[ -~]*$/), { noNullPrototype: true });
  const property = fc.property(settings, settings, (first, second) => {
    const edited = editEnvFile(editEnvFile('# kept\n', first), second);
    expect(Object.fromEntries(parseEnvFile(edited))).toEqual({ ...first, ...second });
    expect(editEnvFile(edited, second)).toBe(edited);
  });
  fc.assert(property, { seed: 2379, numRuns: 500 });
});
