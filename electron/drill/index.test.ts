import fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { startDrill, stopDrill, whyNoDrills } from '.';
import { Lab } from './lab';
import { quiet } from './machine';

afterEach(() => {
  vi.unstubAllGlobals();
});

test.each([
  ['darwin', 0, 'Drills need Linux.'],
  ['linux', 1000, 'Drills need root'],
])('on %s as user %i, a drill says why it cannot run', async (platform, user, reason) => {
  vi.stubGlobal('process', { ...process, platform, getuid: () => user });
  expect(whyNoDrills()?.message).toContain(reason);
  await expect(startDrill('healthy', quiet)).rejects.toThrow(reason);
  await expect(stopDrill()).rejects.toThrow(reason);
});

test.each(['', 'nothing', 'constructor'])('"%s" is no scenario', async (name) => {
  await expect(startDrill(name, quiet)).rejects.toMatchObject({
    kind: 'input',
    advice: expect.stringContaining('drill list'),
  });
});

// These run as an ordinary user, so that even a name that slipped through could change nothing.
test('a lab name is one plain word', async () => {
  vi.stubGlobal('process', { ...process, getuid: () => 1000 });
  const odd = fc.constantFrom('/', '..', '.', ' ', '\n', '*', ',', ':', 'é');
  const names = fc.tuple(fc.string(), odd, fc.string()).map((parts) => parts.join(''));
  const refused = async (name: string) => {
    await expect(Lab.start(name, {}, quiet)).rejects.toThrow('cannot name a drill');
  };
  await fc.assert(fc.asyncProperty(names, refused), { seed: 1, examples: [[''], ['-a'], ['a'.repeat(64)]] });
});

test.each(['', '10.77', '10.77.0.0/24', '10.256.0', '10.077.0', '172.32.0', '127.0.0', '198.51.100', '10.77.0\n'])(
  '%j is no drill subnet',
  async (subnet) => {
    vi.stubGlobal('process', { ...process, getuid: () => 1000 });
    await expect(Lab.start('lab', { subnet }, quiet)).rejects.toThrow("cannot be a drill's subnet");
  },
);
