import type { Command } from 'commander';
import { join } from 'shlex';
import { RequorumError } from '../../shared/errors';
import type { ConnectOptions } from '../../shared/model';
import type { Launch } from '../api/launch';
import type { LabOptions } from '../drill/lab';
import { ENDING_SIGNALS, print, say, table } from './terminal';

// Loaded on demand, so that other commands start quickly.
const drills = (): Promise<typeof import('../drill')> => import('../drill');

async function list(): Promise<void> {
  const { listScenarios } = await drills();
  print(table(listScenarios().map(({ name, description }) => [name, description])));
}

/** Prints its progress. A signal stops it between steps, where clean-up cannot race with a host that is booting. */
async function startDrillInTerminal(name: string, options?: LabOptions): Promise<ConnectOptions> {
  const { startDrill } = await drills();
  let interrupted = false;
  const interrupt = (): void => {
    interrupted = true;
    say('Stopping after this step, to clean up.');
  };
  const progress = (text: string): void => {
    if (interrupted) throw new RequorumError('failed', 'Interrupted. The drill is not up.');
    say(`${text}...`);
  };
  for (const signal of ENDING_SIGNALS) process.once(signal, interrupt);
  try {
    return await startDrill(name, progress, options);
  } finally {
    for (const signal of ENDING_SIGNALS) process.off(signal, interrupt);
  }
}

/** Shows the wizard on a broken practice cluster, which goes when the wizard does. */
export async function withDrill(scenario: string, show: (launch: Launch) => Promise<void>): Promise<void> {
  const { stopDrill } = await drills();
  const connect = await startDrillInTerminal(scenario);
  try {
    await show({ connect, drill: scenario });
  } finally {
    await stopDrill();
    say('The drill is down.');
  }
}

async function up(name: string, options: LabOptions): Promise<void> {
  const { connectFlags } = await drills();
  const connect = await startDrillInTerminal(name, options);
  print(`The drill is up. Its inventory is ${connect.inventory}\n`);
  print(`Next:\n  requorum diagnose ${join(connectFlags(connect))}\n`);
  print('When you are done:\n  requorum drill down');
}

async function down(): Promise<void> {
  const { stopDrill } = await drills();
  print((await stopDrill()) ? 'The drill is down.' : 'No drill is up.');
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
