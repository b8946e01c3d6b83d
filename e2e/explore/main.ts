// npm run explore. See docs/tests.md.
import { execFileSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import pLimit from 'p-limit';
import { baseImage, etcdLayer } from '../../electron/drill/images';
import { kubernetesLayer } from '../../electron/drill/kubeadm/image';
import { exitWith } from '../support/exit';
import { drawIncident } from './draw';
import { describe, hasKubernetes, type Incident } from './incident';
import { Pool, type Played } from './pool';
import { shrink } from './shrink';
import { failureOf, lineOf, summaryOf } from './summary';

/** Ignored by git, and not in test-results, which each run of the specs empties. */
const RESULTS = 'release/explore';

function wholeNumber(text: string) {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('Give a whole number.');
  return Number(text);
}

const options = new Command('npm run explore --')
  .option('--from <seed>', 'the first seed; default: a fresh one', wholeNumber)
  .option('--count <number>', 'how many seeds in a row', wholeNumber, 20)
  .option('--seed <seeds>', 'only these seeds, with commas between', (text) => text.split(',').map(wholeNumber))
  .option('--incident <json>', 'only this incident, as a failure printed it', (text) => JSON.parse(text))
  .option('--jobs <number>', 'how many labs side by side', wholeNumber, 3)
  .option('--product <path>', "a built requorum.cjs; default: this checkout's, built anew")
  .option('--no-shrink', 'do not look for the fewest faults that still fail')
  .option('--layout <names>', 'pass over the seeds of other layouts', (text) => text.split(','))
  .option('--keep', 'keep the transcripts of seeds that pass too')
  .option('--list', 'print the incidents, and run nothing')
  .parse()
  .opts();

function chosenIncidents(): [title: string, Incident][] {
  if (options.incident) return [['incident', options.incident]];
  const from = options.from ?? randomInt(1e9);
  const seeds: number[] = options.seed ?? Array.from({ length: options.count }, (_, index) => from + index);
  if (!options.seed) console.log(`Seeds ${from} to ${seeds.at(-1)}`);
  return seeds
    .map((seed): [string, Incident] => [String(seed), drawIncident(seed)])
    .filter(([, { cluster }]) => options.layout?.includes(cluster.layout) ?? true);
}

async function preparePool(incidents: Incident[]) {
  if (!options.product) execFileSync(process.execPath, ['electron/build.mjs'], { stdio: 'inherit' });
  // Whatever needs the network comes first.
  await Promise.all([baseImage(console.log), etcdLayer('3.5', console.log)]);
  if (incidents.some(({ cluster }) => hasKubernetes(cluster.layout))) await kubernetesLayer(console.log);
  const folder = resolve(RESULTS, `${new Date().toISOString().slice(0, 19).replaceAll(':', '')}-${process.pid}`);
  return new Pool(resolve(options.product ?? 'dist/requorum.cjs'), folder);
}

async function main() {
  const chosen = chosenIncidents();
  if (options.list) return chosen.forEach(([title, incident]) => console.log(`${title}  ${describe(incident)}`));
  const pool = await preparePool(chosen.map(([, incident]) => incident));
  let interrupted = false;
  for (const signal of ['SIGINT', 'SIGTERM']) {
    process.on(signal, () => {
      interrupted = true;
      pool.interrupt();
    });
  }

  const limit = pLimit(options.jobs);
  async function play(incident: Incident, title: string) {
    const played = await limit(() => (interrupted ? undefined : pool.play(incident, title)));
    if (played && !played.failure && !options.keep) rmSync(played.folder, { recursive: true });
    return interrupted ? undefined : played;
  }

  async function shrinkFailure(title: string, failed: Played) {
    let [smallest, tries] = [failed, 0];
    await shrink(failed.incident, async (simpler) => {
      const played = await play(simpler, `${title}-shrunk-${++tries}`);
      const isSame = played?.failure?.invariant === failed.failure!.invariant;
      if (isSame) smallest = played!;
      return isSame;
    });
    if (!interrupted) console.log(`${lineOf(`${title} at its smallest`, smallest)}\n${failureOf(smallest)}`);
  }

  const began = Date.now();
  const all: Played[] = [];
  await Promise.all(
    chosen.map(async ([title, incident]) => {
      const played = await play(incident, title);
      if (!played) return;
      all.push(played);
      console.log(lineOf(title, played) + (played.failure ? `\n${failureOf(played)}` : ''));
      if (played.failure?.invariant && options.shrink) await shrinkFailure(title, played);
    }),
  );
  console.log(`\n${summaryOf(all, Math.round((Date.now() - began) / 1000))}`);
  process.exitCode = interrupted || all.some(({ failure }) => failure) ? 1 : 0;
}

main().catch(exitWith);
