import { InvalidArgumentError, Option, type Command } from 'commander';
import { RequorumError } from '../../shared/errors';
import type { Launch } from '../api/launch';
import { withDrill } from './drill';
import { addConnectOptions, toConnectOptions, type ConnectFlags } from './options';

export interface WizardFlags extends ConnectFlags {
  drill?: string;
}

export function addWizardOptions(command: Command): Command {
  const drill = new Option('--drill <name>', 'open on a broken practice cluster, which goes at exit');
  return addConnectOptions(command).addOption(drill.conflicts(['inventory', 'host']));
}

/** Shows the wizard on what the flags name: a drill, a cluster or nothing. */
export async function launchWizard(flags: WizardFlags, show: (launch: Launch | null) => Promise<void>): Promise<void> {
  if (flags.drill) return withDrill(flags.drill, show);
  const connect = toConnectOptions(flags);
  if (connect.inventory || connect.host) return show({ connect });
  if (Object.keys(connect).length === 0) return show(null);
  throw new RequorumError('input', 'Connection flags were given, but no cluster.', 'Add -i PATH or --host ADDRESS.');
}

function parsePort(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65535) return Number(text);
  throw new InvalidArgumentError('A port is a number up to 65535.');
}

export function addServeCommand(program: Command): void {
  addWizardOptions(program.command('serve').description('the same wizard in a browser, on loopback'))
    .option('--port <port>', 'default: a free one', parsePort)
    .action(async (flags: WizardFlags & { port?: number }) => {
      const { serveWizard } = await import('./serve-wizard');
      await launchWizard(flags, (launch) => serveWizard(launch, flags.port));
    });
}
