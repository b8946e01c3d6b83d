import type { Command } from 'commander';
import { join } from 'shlex';
import { RequorumError } from '../../shared/errors';
import type { ConnectOptions } from '../../shared/model/connection';
import type { LabOptions } from '../drill/lab';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];

// Loaded on demand, so that other commands start quickly.
const drills = (): Promise<typeof import('../drill')> => import('../drill');

async function list(): Promise<void> {
  const { listScenarios } = await drills();
  const scenarios = listScenarios();
  const width = Math.max(...scenarios.map(({ name }) => name.length));
  for (const { name, description } of scenarios) console.log(`${name.padEnd(width)}  ${description}`);
}

/** Prints its progress. A signal stops it between steps, where clean-up cannot race with a host that is booting. */
export async function startDrillInTerminal(name: string, options?: LabOptions): Promise<ConnectOptions> {
  const { startDrill } = await drills();
  let interrupted = false;
  const interrupt = (): void => {
    interrupted = true;
    console.error('Stopping after this step, to clean up.');
  };
  const progress = (text: string): void => {
    if (interrupted) throw new RequorumError('failed', 'Interrupted. The drill is not up.');
    console.error(`${text}...`);
  };
  for (const signal of SIGNALS) process.once(signal, interrupt);
  try {
    return await startDrill(name, progress, options);
  } finally {
    for (const signal of SIGNALS) process.off(signal, interrupt);
  }
}

async function up(name: string, options: LabOptions): Promise<void> {
  const { connectFlags } = await drills();
  const connect = await startDrillInTerminal(name, options);
  console.log(`The drill is up. Its inventory is ${connect.inventory}\n`);
  console.log(`Next:\n  requorum diagnose ${join(connectFlags(connect))}\n`);
  console.log('When you are done:\n  requorum drill down');
}

async function down(): Promise<void> {
  const { stopDrill } = await drills();
  console.log((await stopDrill()) ? 'The drill is down.' : 'No drill is up.');
}

export function addDrillCommand(program: Command): void {
  const drill = program.command('drill').description('rehearse on a practice cluster (needs Linux and root)');
  drill.command('list').description('show the scenarios').action(list);
  drill
    .command('up')
    .description('build a cluster and break it')
    .argument('<name>', 'a scenario from "drill list"')
    .option('--subnet <a.b.c>', 'the private /24 for its hosts (default: 10.77.0)')
    .action(up);
  drill.command('down').description('remove the cluster, its disks and its network').action(down);
}
