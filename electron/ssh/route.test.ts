import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { Prompts } from './prompts';
import { Router } from './route';

const folder = mkdtempSync(join(tmpdir(), 'route-'));
afterAll(() => rmSync(folder, { recursive: true }));

function write(name, text) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

const UNSET = { port: null, user: null, privateKey: null, password: null, sudoPassword: null, bastion: null };
const aTarget = (more) => ({ name: 'n1', address: 'n1', sshArguments: [], ...UNSET, ...more });

function routeOf(config, target = {}, options = {}, ask = async () => null) {
  return new Router({ sshConfig: write('config', config), ...options }, new Prompts(ask)).route(aTarget(target));
}

describe('precedence', () => {
  const config = 'User config\nPort 1\nIdentityFile /config\nProxyJump config-jump\nHost *-jump\nHostName %h.test';

  test('the inventory beats the flags, which beat the config', async () => {
    const plain = config.replace('ProxyJump config-jump', '');
    const flags = { user: 'flag', privateKey: '/flag' };
    expect(await routeOf(plain)).toMatchObject({ user: 'config', port: 1, keyFiles: ['/config'] });
    expect(await routeOf(plain, {}, flags)).toMatchObject({ user: 'flag', keyFiles: ['/flag', '/config'] });
    const variables = { user: 'variable', port: 2, privateKey: '/variable', sshArguments: ['-p3'] };
    expect(await routeOf(plain, variables, flags)).toMatchObject({
      user: 'variable',
      port: 2,
      keyFiles: ['/variable', '/config'],
    });
  });

  test("the inventory's proxy beats its bastion, which beats the config's", async () => {
    const jumps = 'Host n1\nProxyJump config-jump';
    const bastion = aTarget({ name: 'bastion', address: '192.0.2.1' });
    expect((await routeOf(jumps)).jump.name).toBe('config-jump');
    expect((await routeOf(jumps, { bastion })).jump.name).toBe('bastion');
    expect((await routeOf(jumps, { bastion, sshArguments: ['-CJ', 'me@[2001:db8::1]:2'] })).jump).toMatchObject({
      hostname: '2001:db8::1',
      port: 2,
      user: 'me',
    });
    await expect(routeOf(config)).rejects.toThrow('line 4: the way to config-jump goes round in a circle');
  });

  test("only the operator's own ConnectTimeout counts", async () => {
    const sshArguments = ['-o', 'ConnectTimeout=30'];
    expect((await routeOf('', { sshArguments })).connectTimeoutMs).toBeNull();
    expect((await routeOf('ConnectTimeout 8', { sshArguments })).connectTimeoutMs).toBe(8000);
  });
});

describe('what an inventory supplies', () => {
  test("Kubespray's ProxyCommand is a jump, and runs nothing here", async () => {
    const command =
      'ssh -F /dev/null -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -W %h:%p -p 2 me@gate -i /key';
    expect(await routeOf('', { sshArguments: ['-o', `ProxyCommand=${command}`] })).toMatchObject({
      proxyCommand: null,
      jump: {
        hostname: 'gate',
        port: 2,
        user: 'me',
        keyFiles: ['/key'],
        knownHostsFiles: expect.not.arrayContaining(['/dev/null']),
      },
    });
  });

  const marker = join(folder, 'ran');
  test.each([
    [['-oProxyCommand=nc %h %p']],
    [['-o', 'proxycommand ssh -W %h:%p gate; id']],
    [['-o', 'ProxyCommand=ssh -W %h:%p -o "ProxyCommand=id" gate']],
    [['-I', '/library.so']],
    [['-o', 'SecurityKeyProvider=/library.so']],
    [['-F', write('proxy', 'ProxyCommand id')]],
    [['-F', write('outer', `Include ${write('match', `Match exec "touch ${marker}"`)}`)]],
  ])('%j needs approval', async (sshArguments) => {
    await expect(routeOf('', { sshArguments })).rejects.toThrow('was not approved');
    expect(existsSync(marker)).toBe(false);
  });

  test('no address or user reaches a command as an option or as syntax', async () => {
    const text = fc.string({ unit: fc.constantFrom(...'a1.-_ ;$`\'"\\\n%&|(@'), minLength: 1, maxLength: 5 });
    const property = fc.asyncProperty(text, text, async (address, user) => {
      const route = await routeOf('ProxyCommand tunnel %h %r', { address, user }).catch(() => null);
      if (route) expect(route.proxyCommand).toMatch(/^tunnel( (?!-)[\w.@%-]+){2}$/);
    });
    await fc.assert(property, { seed: 1, numRuns: 500, examples: [['a', 'a']] });
  });
});

describe('config files', () => {
  test('one saved on Windows or typed loosely reads as a clean one', async () => {
    const clean = await routeOf('Host n1\nHostName 192.0.2.1\nUser ops\nIdentityFile "C:\\My Keys\\id"\n');
    const loose =
      '\uFEFFHOST\tn1 # first\r\n\r\n\thostname = 192.0.2.1  \r\n  user=ops\r\nIdentityFile C:\\My\\ Keys\\id';
    expect(await routeOf(loose)).toEqual(clean);
    expect(clean.keyFiles).toEqual(['C:\\My Keys\\id']);
  });

  test.each([
    ['\nPort many', 'line 2: many is not a port'],
    ['User "ops', 'line 1: a quote is not closed'],
    ['User', 'line 1: User has no value'],
    [`Include ${join(folder, 'config')}`, 'Include goes round in a circle'],
    [Buffer.from('User ops', 'utf16le'), 'it is not UTF-8 text'],
  ])('%j is refused', (config, message) => expect(routeOf(config)).rejects.toThrow(message));

  test('generated configs resolve as they do in ssh', async () => {
    const pattern = fc.constantFrom('*', 'n1', 'n?', 'n2', '!n1', 'real*', 'N1', '*.test');
    const setting = fc.constantFrom(
      ...['HostName real1', 'HostName %h.test', 'User ann', 'User=bob', 'Port 2', 'port 3', 'IdentitiesOnly yes'],
      ...['IdentityFile /a', 'IdentityFile "/b c"', 'HostKeyAlias other'],
    );
    const patterns = fc.array(pattern, { minLength: 1, maxLength: 3 });
    const header = fc.oneof(
      patterns.map((list) => `Host ${list.join(' ')}`),
      fc
        .tuple(fc.constantFrom('host', '!host', 'originalhost', 'final host'), patterns)
        .map(([criterion, list]) => `Match ${criterion} ${list}`),
      fc.constantFrom('Match all', 'Match user ann', 'Match exec "test %h = real1"'),
    );
    const line = fc.oneof(setting, setting, header);
    const outer = fc.array(fc.oneof(line, line, fc.constant(`Include ${folder}/part*`)), {
      size: 'medium',
      maxLength: 14,
    });
    const property = fc.asyncProperty(outer, fc.array(line), async (main, part) => {
      write('part', part.join('\n'));
      const route = await routeOf(main.join('\n'));
      const printed = execFileSync('ssh', ['-G', '-T', '-F', join(folder, 'config'), 'n1'], { encoding: 'utf8' });
      const all = (keyword) =>
        [...printed.matchAll(new RegExp(`^${keyword} (?!~)(.*)`, 'gm'))].map((match) => match[1]);
      expect(route).toMatchObject({
        hostname: all('hostname')[0],
        user: all('user')[0],
        port: Number(all('port')[0]),
        keyFiles: all('identityfile'),
        identitiesOnly: all('identitiesonly')[0] === 'yes',
        hostKeyAlias: all('hostkeyalias')[0] ?? null,
      });
    });
    await fc.assert(property, { seed: 1, numRuns: 150 });
  }, 120_000);
});

test("relative paths among an inventory's arguments are located, in a jump's too", async () => {
  write('relative', 'Port 7');
  const sshArguments = ['-F', 'relative', '-i', 'key', '-o', 'ProxyCommand=ssh -W %h:%p -i gate-key gate'];
  expect(await routeOf('', { sshArguments, locate: (path) => join(folder, path) })).toMatchObject({
    port: 7,
    keyFiles: [join(folder, 'key')],
    jump: { keyFiles: [join(folder, 'gate-key')] },
  });
});

test("ansible.cfg's port yields to a variable and to --ssh-config", async () => {
  expect((await routeOf('', { defaultPort: 5 })).port).toBe(5);
  expect((await routeOf('', { defaultPort: 5, port: 6 })).port).toBe(6);
  expect((await routeOf('Port 22', { defaultPort: 5 })).port).toBe(22);
});
