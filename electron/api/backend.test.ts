import fc from 'fast-check';
import { mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { callSchemas, type Notice } from '../../shared/api';
import { RequorumError } from '../../shared/errors';
import { foldJournal } from '../../shared/journal/fold';
import { lostQuorum, lostQuorumJournal } from '../../shared/testing/lost-quorum';
import { joinParts } from '../../shared/wire';
import type { Operator } from '../run/engine';
import { Backend } from './backend';
import { openLink } from './link';

const { assessment, choices, plan } = lostQuorum;
const journal = lostQuorumJournal();
const pace = { stepByStep: false };
const sudo = { kind: 'secret', title: 'sudo password', detail: '' } as const;

let home: string;
beforeEach(() => void vi.stubEnv('REQUORUM_HOME', (home = mkdtempSync(join(tmpdir(), 'requorum-')))));
afterEach(() => rmSync(home, { recursive: true }));

/** A backend over an engine whose run lasts until `finishRun` or a stop command. */
function setUp() {
  const operators: Operator[] = [];
  const running = { finish: () => undefined as void };
  const engine = {
    connect: vi.fn(async () => assessment.inventory),
    diagnose: vi.fn(async () => {
      for (const facts of assessment.hosts) operators.at(-1)!.onHost(facts);
      return assessment;
    }),
    plan: vi.fn(async () => plan),
    recover: vi.fn(async () => {
      for (const event of journal.slice(0, 9)) operators.at(-1)!.onEvent(event);
      await new Promise<void>((resolve) => (running.finish = resolve));
      for (const event of journal.slice(9)) operators.at(-1)!.onEvent(event);
      return foldJournal(journal);
    }),
    command: vi.fn(({ kind }) => kind === 'stop' && running.finish()),
    resume: vi.fn(async () => foldJournal(journal)),
    readRun: vi.fn(async () => journal),
    close: vi.fn(async () => undefined),
  };
  const drills = { catalog: vi.fn(), up: vi.fn(async () => ({ inventory: '/drill/hosts.ini' })), down: vi.fn() };
  const createEngine = (operator: Operator) => (operators.push(operator), { ...engine }) as never;
  const shell = { pickPath: vi.fn(), deliver: vi.fn(async (document) => ({ kind: 'download', ...document })) };
  const backend = new Backend({ createEngine, drills, readSample: async () => journal }, shell);
  return { backend, engine, drills, operators, finishRun: () => running.finish(), page: openPage(backend) };
}

function openPage(backend: Backend) {
  const notices: Notice[] = [];
  const replies = new Map();
  const wire: string[] = [];
  const join = joinParts((message) => {
    if (message.t === 'q') notices.push(...message.a[0]);
    else replies.get(message.i)(message);
  });
  const link = openLink(backend.api, backend.feed, (text) => {
    wire.push(text);
    join(text);
  });
  const call = (m: string, ...a: unknown[]) =>
    new Promise<{ r?: never; e?: unknown }>((resolve) => {
      const i = String(replies.size + 1);
      replies.set(i, resolve);
      link.receive(JSON.stringify({ t: 'q', i, m, a }));
    }).then(({ r, e }) => (e ? Promise.reject(e) : r!));
  return { call, notices, wire, link };
}

const eventsIn = (notices: Notice[]) => notices.flatMap((notice) => ('events' in notice ? notice.events : []));

test('hosts arrive in one batch, before the reply', async () => {
  const { page } = setUp();
  await page.call('connect', { inventory: '/a' });
  await page.call('diagnose');
  expect(page.notices.filter(({ kind }) => kind === 'hosts')).toEqual([{ kind: 'hosts', hosts: assessment.hosts }]);
});

test('a page opened mid-run gets the session and every event exactly once', async () => {
  const { backend, page, engine, finishRun } = setUp();
  await page.call('connect', { inventory: '/a' });
  await page.call('diagnose');
  await page.call('plan', choices);
  void page.call('recover', plan.id, pace);
  await vi.waitFor(() => expect(engine.recover).toHaveBeenCalledWith(plan.id, { ...pace, pauseOnFailure: true }), {
    interval: 1,
  });
  page.link.close();

  const reloaded = openPage(backend);
  finishRun();
  await vi.waitFor(() => expect(eventsIn(reloaded.notices)).toEqual(journal));
  expect(reloaded.notices[0]).toMatchObject({ session: { activity: 'running', inventory: assessment.inventory } });
});

test('nothing can start, or pull the connections away, during a run', async () => {
  const { page, engine, finishRun } = setUp();
  const run = page.call('recover', plan.id, pace);
  const calls = [
    ['recover', plan.id, pace],
    ['undo', 'r1'],
    ['connect', {}],
    ['diagnose'],
    ['disconnect'],
    ['startDrill', 'healthy'],
    ['stopDrill'],
  ];
  for (const [name, ...args] of calls) {
    await expect(page.call(name as string, ...args)).rejects.toMatchObject({
      kind: 'refused',
      message: 'A run is under way.',
    });
  }
  finishRun();
  expect(await run).toMatchObject({ outcome: foldJournal(journal).outcome });
  expect(engine.recover).toHaveBeenCalledOnce();
  expect(engine.close).not.toHaveBeenCalled();
  await page.call('diagnose');
});

test('closing stops the run, waits for it, and only then disconnects and removes the drill', async () => {
  const { backend, page, engine, drills } = setUp();
  await page.call('connect', await page.call('startDrill', 'healthy'));
  void page.call('recover', plan.id, pace);
  await vi.waitFor(() => expect(engine.recover).toHaveBeenCalled());
  engine.close.mockImplementation(async () => void expect(backend.isRunning).toBe(false));
  engine.close.mockClear();
  await backend.close();
  expect(engine.close).toHaveResolvedTimes(1);
  expect(drills.down).toHaveBeenCalledOnce();
  expect(readdirSync(home), 'a drill is no recent cluster').toEqual([]);
});

test('questions are shown one at a time, and a repeated answer goes nowhere', async () => {
  const { backend, page, operators } = setUp();
  const answers = [operators[0].ask(sudo), operators[0].ask({ ...sudo, title: 'passphrase' })];
  const { id } = backend.feed.session.question!;
  await page.call('answer', id, 'hunter2');
  await page.call('answer', id, 'hunter2');
  expect(backend.feed.session.question?.title).toBe('passphrase');
  await page.call('disconnect');
  expect(await Promise.all(answers)).toEqual(['hunter2', null]);
  expect(page.wire.join()).not.toContain('hunter2');
});

test('a cluster that was left cannot show hosts or ask questions', async () => {
  const { backend, page, operators } = setUp();
  await page.call('disconnect');
  operators[0].onHost(assessment.hosts[0]);
  expect(await operators[0].ask(sudo)).toBeNull();
  expect(openPage(backend).notices[0]).toMatchObject({ hosts: [] });
});

test('secrets from the command line reach the engine, also after an edit, but never the page or the disk', async () => {
  const { backend, page, engine } = setUp();
  const connect = { inventory: '/a', extraVars: ['ansible_become_password=hunter2'], acceptNewHostKeys: true };
  backend.open({ connect });
  await vi.waitFor(() => expect(backend.feed.session.assessment).toBe(assessment));
  await page.call('connect', { ...backend.feed.session.connect, user: 'ops' });
  expect(engine.connect).toHaveBeenLastCalledWith({ ...connect, user: 'ops' });
  expect(page.wire.join() + readFileSync(join(home, 'settings.json'))).not.toContain('hunter2');
  expect(await page.call('recentClusters')).toEqual([
    expect.objectContaining({ connect: { inventory: '/a', extraVars: [], user: 'ops' } }),
  ]);

  await page.call('connect', { inventory: '/other' });
  expect(engine.connect).toHaveBeenLastCalledWith({ inventory: '/other' });
});

test('paths typed with a tilde, or relative ones, are made absolute', async () => {
  const { page, engine } = setUp();
  await page.call('connect', { inventory: 'hosts.ini', privateKey: '~/.ssh/ops', extraVars: ['@~/vars.yml'] });
  expect(engine.connect).toHaveBeenCalledWith({
    inventory: join(process.cwd(), 'hosts.ini'),
    privateKey: join(homedir(), '.ssh/ops'),
    extraVars: [`@${join(homedir(), 'vars.yml')}`],
  });
});

test("resuming another cluster's run turns the session to that cluster, and passes it none of this one's options", async () => {
  const { backend, page, engine } = setUp();
  await page.call('connect', { inventory: '/other', user: 'ops' });
  await page.call('diagnose');
  const connect = { inventory: '/prod', user: 'admin' };
  const { run } = foldJournal(journal);
  engine.readRun.mockResolvedValue([{ ...journal[0], connect } as never]);
  await page.call('resume', run, pace);
  expect(engine.resume).toHaveBeenLastCalledWith(run, expect.anything(), undefined);
  expect(backend.feed.session).toMatchObject({ connect, assessment: null });

  await page.call('connect', { ...connect, user: 'corrected' });
  await page.call('resume', run, pace);
  expect(engine.resume).toHaveBeenLastCalledWith(
    run,
    expect.anything(),
    expect.objectContaining({ user: 'corrected' }),
  );
});

test('a failure crosses with its kind and advice, and stays for a reloaded page', async () => {
  const { backend, page, engine } = setUp();
  const problem = { kind: 'input', message: 'No such file.', advice: 'Check the path.' } as const;
  engine.connect.mockRejectedValueOnce(new RequorumError(problem.kind, problem.message, problem.advice));
  await expect(page.call('connect', { inventory: '/a' })).rejects.toEqual(problem);
  expect(openPage(backend).notices[0]).toMatchObject({ session: { problem, activity: null } });
});

test('only calls of the contract, with valid arguments, reach the engine', async () => {
  const { page, engine } = setUp();
  for (const name of ['constructor', '__proto__', 'close'])
    await expect(page.call(name)).rejects.toMatchObject({ kind: 'input' });
  await expect(page.call('readRun', '../settings')).rejects.toMatchObject({ kind: 'input' });
  await expect(
    page.call('connect', { hostEdits: [{ name: 'n4', address: 'n4', port: 70000, user: null }] }),
  ).rejects.toMatchObject({
    message: expect.stringContaining('hostEdits.0.port'),
  });
  const wrongCall = fc.tuple(
    fc.constantFrom(...Object.entries(callSchemas)),
    fc.array(fc.jsonValue(), { maxLength: 3 }),
  );
  await fc.assert(
    fc.asyncProperty(wrongCall, fc.json(), async ([[name, schema], args], noise) => {
      fc.pre(!schema.safeParse(args).success);
      page.link.receive(noise);
      page.link.receive(noise.slice(1));
      await expect(page.call(name, ...args)).rejects.toMatchObject({ kind: 'input' });
    }),
    { seed: 1 },
  );
  for (const method of Object.values(engine)) expect(method).not.toHaveBeenCalled();
});

test('an export is named after the cluster, whose name never becomes a path', async () => {
  const { page, engine } = setUp();
  await expect(page.call('exportDocument', { document: 'diagnosis', format: 'md' })).rejects.toMatchObject({
    kind: 'input',
  });
  engine.diagnose.mockResolvedValue({ ...assessment, inventory: { ...assessment.inventory, name: '../prod\\eu 1' } });
  await page.call('diagnose');
  await page.call('plan', choices);
  expect(await page.call('exportDocument', { document: 'runbook', format: 'md' })).toMatchObject({
    fileName: `requorum-runbook-prod-eu-1-${plan.id}.md`,
    text: expect.stringContaining(plan.steps[0].title),
  });
});

test('recent clusters are newest first, once each, and can be forgotten', async () => {
  const { page } = setUp();
  for (const inventory of ['/a', '/b', '/c', '/a']) await page.call('connect', { inventory });
  await page.call('forgetCluster', '/c');
  expect(await page.call('recentClusters')).toMatchObject([{ id: '/a' }, { id: '/b' }]);
});

const saved =
  '{"version":1,\n"recentClusters":[{"id":"/a","name":"prod","usedAt":"2027-01-02T03:00:00.000Z","connect":{"inventory":"/a"}}]}\n';

test.each([saved, `\uFEFF${saved.replaceAll('\n', '\r\n')}`])('settings of version 1 open whole', async (text) => {
  writeFileSync(join(home, 'settings.json'), text);
  expect(await setUp().page.call('recentClusters')).toEqual(JSON.parse(saved).recentClusters);
});

test.each([saved.slice(0, 50), saved.replace('1', '2'), 'null'])(
  'settings that are not understood are kept aside: %j',
  async (text) => {
    writeFileSync(join(home, 'settings.json'), text);
    await setUp().page.call('connect', { inventory: '/b' });
    const aside = readdirSync(home).find((name) => name.includes('unreadable'))!;
    expect(readFileSync(join(home, aside), 'utf8')).toBe(text);
  },
);

test('a mistyped host is refused before the session changes', async () => {
  const { backend, page } = setUp();
  await page.call('connect', { inventory: '/a' });
  await page.call('diagnose');
  const before = structuredClone(backend.feed.session);
  const hostEdits = [{ name: 'n9', address: '10.0.0', port: null, user: null }];
  await expect(backend.api.connect({ inventory: '/a', hostEdits })).rejects.toThrow('"10.0.0" is not a valid');
  expect(backend.feed.session).toEqual(before);
});

describe('what was entered for a cluster', () => {
  const spare = { name: 'n4', address: '192.0.2.14', port: null, user: null };
  const other = { ...spare, name: 'n5' };
  const entered = { inventory: '/a', user: 'ops', extraVars: ['ansible_port=2222'], hostEdits: [spare] };
  const remembered = async (id = '/a') =>
    (await setUp().backend.api.recentClusters()).find((cluster) => cluster.id === id)?.connect;
  async function enter(options: object = entered) {
    const session = setUp();
    await session.page.call('connect', options);
    return session;
  }

  test('is kept when its inventory is opened again', async () => {
    const { page, engine } = await enter();
    await page.call('connect', { inventory: '/a' });
    expect(engine.connect).toHaveBeenLastCalledWith(entered);
    await page.call('disconnect');
    await page.call('connect', { inventory: '/a/' });
    expect(engine.connect).toHaveBeenLastCalledWith(entered);
    expect(await remembered()).toEqual(entered);
  });

  test('is kept after a restart with -i, under the flags that are given', async () => {
    await enter();
    const { backend, engine } = setUp();
    backend.open({ connect: { inventory: '/a', user: 'admin', extraVars: ['ansible_become_password=hunter2'] } });
    await vi.waitFor(() => expect(backend.feed.session.assessment).toBe(assessment));
    const extraVars = [...entered.extraVars, 'ansible_become_password=hunter2'];
    expect(engine.connect).toHaveBeenLastCalledWith({ ...entered, user: 'admin', extraVars });
    expect(await remembered()).toEqual({ ...entered, user: 'admin' });
  });

  test('is found by one node, and through a link', async () => {
    await enter({ host: 'n1', hostEdits: [spare] });
    expect((await enter({ host: 'n1' })).backend.feed.session.connect?.hostEdits).toEqual([spare]);
    symlinkSync(home, join(home, 'link'));
    await enter({ inventory: home, hostEdits: [other] });
    expect((await enter({ inventory: join(home, 'link') })).backend.feed.session.connect?.hostEdits).toEqual([other]);
  });

  test('outlasts an edit in another window, or after an older run was resumed', async () => {
    const stale = await enter({ inventory: '/a' });
    await enter();
    await stale.page.call('connect', { inventory: '/a', hostEdits: [other] });
    expect(await remembered()).toEqual({ ...entered, hostEdits: [spare, other] });

    const { backend, page, engine } = setUp();
    const connect = { inventory: '/a', hostEdits: [{ ...spare, address: '192.0.2.99' }] };
    engine.readRun.mockResolvedValue([{ ...journal[0], connect } as never]);
    await page.call('resume', foldJournal(journal).run, pace);
    await page.call('connect', backend.feed.session.connect);
    expect(await remembered()).toEqual({ ...entered, hostEdits: [spare, other] });
  });

  test('outlasts many other clusters, and reaches none of them', async () => {
    const { page, engine } = await enter();
    for (let count = 0; count < 20; count++) await page.call('connect', { inventory: `/${count}` });
    expect(engine.connect).toHaveBeenLastCalledWith({ inventory: '/19' });
    expect(await remembered()).toEqual(entered);
    expect(await remembered('/0')).toBeUndefined();
  });

  test('can be dropped by an edit, and stays dropped', async () => {
    const { page, engine } = await enter();
    await page.call('connect', { inventory: '/a', hostEdits: [] });
    await page.call('connect', { inventory: '/a' });
    expect(engine.connect).toHaveBeenLastCalledWith({ inventory: '/a' });
  });
});
