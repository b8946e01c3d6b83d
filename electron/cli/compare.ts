import type { Command } from 'commander';
import type { CompareFlags } from './compare-places';
import { addConnectOptions } from './options';

export function addCompareCommand(program: Command): void {
  const command = program
    .command('compare')
    .description('compare two kubeadm configurations, with defaults applied')
    .argument('<place>', 'local:PATH or HOST:PATH')
    .argument('<other-place>')
    .option('--cluster-wide', 'only the part that all control-plane hosts should share')
    .option('--json', 'print one JSON document');
  addConnectOptions(command).action(async (left: string, right: string, flags: CompareFlags) => {
    // Loaded on demand, so that other commands start quickly.
    const { comparePlaces } = await import('./compare-places');
    process.exitCode = await comparePlaces(left, right, flags);
  });
}
