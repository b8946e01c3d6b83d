// One pass of the real engine, in a process of its own, which is interrupted at the first of some chosen moments.
import { execFileSync } from 'node:child_process';
import { writeSync } from 'node:fs';
import { createEngine } from '../../electron/run/create-engine';

const { connect, choices, run, mode, targets, delayMs } = JSON.parse(process.argv[2]);
const steps = new Map();
const began = new Date().toISOString();
let struck = false;

function strike(target: string) {
  writeSync(1, `${target}\n`);
  if (mode === 'kill') process.kill(process.pid, 'SIGKILL');
  // The hosts hear nothing more, as when a VPN drops.
  const rule = 'add rule inet chaos out tcp dport 22 reject with tcp reset';
  execFileSync('nft', [
    `add table inet chaos; add chain inet chaos out { type filter hook output priority 0; }; ${rule}`,
  ]);
}

function onEvent(event) {
  if (event.type === 'run-created') for (const step of event.plan.steps) steps.set(step.id, step);
  if (struck || event.at < began) return;
  const step = steps.get(event.step);
  const begins = event.type === (step?.changes ? 'step-changing' : 'step-started');
  const ends = event.type === 'step-ended' && ['done', 'unchanged'].includes(event.result);
  const moments = begins ? ['before', 'during'] : ends ? ['after'] : [];
  const target = moments.map((moment) => `${moment} ${step.action.kind}`).find((one) => targets.includes(one));
  if (!target) return;
  struck = true;
  if (target.startsWith('during')) setTimeout(() => strike(target), delayMs);
  else strike(target);
}

async function main() {
  const pace = { stepByStep: false, pauseOnFailure: false };
  const engine = createEngine({
    ask: async () => null,
    onHost: () => undefined,
    onEvent,
  });
  if (!run) await engine.connect(connect).then(() => engine.diagnose());
  const state = await (run ? engine.resume(run, pace) : engine.recover((await engine.plan(choices)).id, pace));
  await engine.close();
  if (!struck) console.error(JSON.stringify({ outcome: state.outcome, problem: state.problem }));
}

void main();
