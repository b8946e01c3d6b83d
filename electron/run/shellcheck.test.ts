// ShellCheck reads the .sh files in `npm run lint`. Here it reads what the `sh` templates render to.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { expect, onTestFinished, test } from 'vitest';
import { aKubernetesCluster } from '../../shared/testing/kubernetes';
import { aMember, secondsIn } from '../../shared/testing/scenario';
import { assessSurvey, aSurvey } from '../../shared/testing/survey';
import { workOf } from '../steps';
import { readEtcd } from '../survey/etcd';
import { surveyHost } from '../survey/host';
import { makePlan } from './plan-id';

const LOST = { n1: 'up', n2: 'unreachable', n3: 'unreachable', n4: 'spare', n5: 'spare' } as const;
const UP = { n1: 'up', n2: 'up', n3: 'up' } as const;
const gone = [
  { host: 'n2', replacement: 'n4' },
  { host: 'n3', replacement: 'n5' },
];
const place = { host: null, path: '/s.db.gz' };
const file = { place, storedBytes: 2 ** 19, bytes: 2 ** 20, sha256: 'ab', isGzipped: true, hasChecksum: true };
const snapshot = { file, modifiedAt: secondsIn(-60), revision: 60, keyCount: null, members: [aMember('n1')] };

function withFault(conditions, fault) {
  const hosts = aSurvey(conditions);
  hosts.forEach((host) => host.etcd[0] && fault(host.etcd[0], host));
  return assessSurvey(hosts);
}

function expire({ settings }, host) {
  const dates = { notBefore: secondsIn(-9e7), notAfter: secondsIn(-9e4) };
  const common = { subject: 'CN=etcd', issuer: 'CN=ca', names: [], fingerprint: 'f', ...dates };
  host.certificates = [
    { ...common, path: '/ca.pem', isCa: true, keyDigest: 'ca', keyFile: '/ca-key.pem', notAfter: secondsIn(9e7) },
    { ...common, path: settings['cert-file'], isCa: false, signedBy: 'ca' },
  ];
}

const kubernetes = (etcd, stacked) => aKubernetesCluster({ etcd, stacked, workers: { w1: 'up', w2: 'unreachable' } });

const FIXTURES = {
  rebuild: [assessSurvey(aSurvey(LOST)), { gone }],
  rejoin: [assessSurvey(aSurvey({ n1: 'up', n2: 'stopped', n3: 'wiped' }))],
  restore: [{ ...assessSurvey(aSurvey(UP)), snapshot }, { snapshot: place }],
  alarm: [withFault(UP, ({ status }) => status.errors.push('NOSPACE'))],
  'force flag': [withFault(UP, (etcd) => etcd.forceFlagIn.push('/etc/etcd.env'))],
  expiry: [withFault(UP, expire)],
  'deleted files': [withFault(LOST, ({ disk }) => (disk.deleted = { files: ['db'], revision: 9 })), { gone }],
  kubeadm: [kubernetes(LOST, true), { gone }],
  'kubeadm restore': [{ ...kubernetes(UP, true), snapshot }, { snapshot: place }],
  kubespray: [kubernetes(LOST, false), { gone }],
};

/** A host that answers nothing, so each piece of work is followed as far as that takes it. */
function aRecorder() {
  const scripts = new Set<string>();
  const exec = async (script, { stdin } = {}) => {
    scripts.add(script);
    stdin?.on?.('error', () => {});
    return { code: 0, stdout: Buffer.alloc(0), stderr: '' };
  };
  return { scripts, shell: { exec } };
}

const ALLOWED = {
  SC2034: 'a loop or a read names variables that it does not use',
  SC2046: 'lists of paths with no spaces are split on purpose',
  SC3013: 'every shell has -ef, and POSIX has it since 2024',
  SC2050: 'a value that is spliced in looks constant',
  SC2043: 'a list may have one item',
  SC2154: 'a line that the plan shows may use a variable that the rest of its script sets',
};

const checked = new Set<string>();

function complaintsAbout(scripts: Set<string>) {
  const folder = mkdtempSync(`${tmpdir()}/shellcheck-`);
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const files = [...scripts]
    .filter((script) => !checked.has(script) && checked.add(script))
    .map((script, at) => (writeFileSync(`${folder}/${at}`, script), `${folder}/${at}`));
  const options = ['--shell=sh', '--severity=warning', `--exclude=${Object.keys(ALLOWED)}`];
  const { error, stdout, stderr } = spawnSync('shellcheck', [...options, ...files], { encoding: 'utf8' });
  if (error) throw error;
  return stdout + stderr;
}

test('ShellCheck is heard', () => {
  expect(complaintsAbout(new Set(['[[ -e x ]]']))).toContain('SC3010');
});

test.each(Object.entries(FIXTURES))('the scripts of a plan pass ShellCheck: %s', async (_, [assessment, choices]) => {
  const plan = makePlan(assessment, { gone: [], confirmOff: true, acceptDataLoss: true, ...choices }, 'run');
  expect(plan.steps.length, plan.refusals.join()).toBeGreaterThan(2);
  const { scripts, shell } = aRecorder();
  const ignore = () => {};
  const scope = {
    ...{ plan, assessment, shell: () => shell, waitFor: (_, attempt) => attempt() },
    ...{ info: ignore, backup: ignore, followUp: ignore, progress: ignore },
    ran: (_, script) => scripts.add(script.text),
    run: async (_, script) => (scripts.add(script.text), ''),
  };
  // The export works on the operator's own files.
  for (const step of plan.steps.filter(({ action }) => action.kind !== 'export-inventory')) {
    const work = workOf({ ...scope, step });
    for (const { text } of work.commands) scripts.add(text);
    for (const part of [work.preflight, work.apply, work.undoBlocker, work.undo])
      await (async () => part?.())().catch(ignore);
  }
  expect(complaintsAbout(scripts)).toBe('');
});

test("the survey's scripts pass ShellCheck", async () => {
  const { scripts, shell } = aRecorder();
  await surveyHost({ shell: () => shell, redact: String }, 'n1', { onHost() {} });
  for (const stacked of [true, false]) {
    const [etcd] = kubernetes(UP, stacked).hosts[0].etcd;
    await readEtcd(shell, 'n1', etcd, (_, fallback, check) => check().catch(() => fallback));
  }
  expect(scripts.size).toBeGreaterThan(8);
  expect(complaintsAbout(scripts)).toBe('');
});
