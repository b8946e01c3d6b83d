import { Lab } from '../../electron/drill/lab';
import { startScenario } from '../support/drill-options';

const RUNS = Number(process.env.BENCH_RUNS ?? 5);

/** Takes a set of figures several times, and prints the median and the range of each. */
export async function measure(title: string, sample: () => Promise<Record<string, number>>) {
  const samples: Record<string, number>[] = [];
  for (let run = 0; run < RUNS; run++) samples.push(await sample());
  console.log(`\n${title}, median of ${RUNS}`);
  for (const name of Object.keys(samples[0])) {
    const values = samples.map((figures) => figures[name]).sort((a, b) => a - b);
    const [least, median, most] = [values[0], values[values.length >> 1], values.at(-1)!].map((n) => n.toFixed(2));
    console.log(`  ${name.padEnd(48)} ${median.padStart(8)}   (${least} to ${most})`);
  }
}

export async function seconds(work: () => unknown) {
  const began = performance.now();
  await work();
  return (performance.now() - began) / 1000;
}

/** A fresh drill for one sample. Unlike in the specs, its hosts really sync their disks. */
export async function onDrill(scenario, options, work) {
  const lab = await Lab.start(`${process.env.DRILL_PREFIX}-bench`, {}, (lab) => lab.link().then(() => lab));
  try {
    return await work(await startScenario(scenario, lab, options));
  } finally {
    await lab.down();
  }
}
