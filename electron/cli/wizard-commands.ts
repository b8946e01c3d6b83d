import { InvalidArgumentError, Option, type Command } from 'commander';
import { RequorumError } from '../../shared/errors';
import type { Launch } from '../api/launch';
import { withDrill } from './drill';
import { addConnectOptions, toConnectOptions, type ConnectFlags } from './options';
import { say } from './terminal';

interface WizardFlags extends ConnectFlags {
  drill?: string;
}

function addWizardOptions(command: Command): Command {
  const drill = new Option('--drill <name>', 'open on a broken practice cluster, which goes at exit');
  return addConnectOptions(command).addOption(drill.conflicts(['inventory', 'host']));
}

/** Shows the wizard on what the flags name: a drill, a cluster or nothing. */
async function launchWizard(flags: WizardFlags, show: (launch: Launch | null) => Promise<void>): Promise<void> {
  if (flags.drill) return withDrill(flags.drill, show);
  const connect = toConnectOptions(flags);
  if (connect.inventory || connect.host) return show({ connect });
  if (Object.keys(connect).length === 0) return show(null);
  throw new RequorumError('input', 'Connection flags were given, but no cluster.', 'Add -i PATH or --host ADDRESS.');
}

/** What `requorum` does when it is given no command. */
export function addOpenCommand(program: Command): void {
  addWizardOptions(program.command('open', { isDefault: true }).description('open the desktop wizard (the default)'))
    .option('--no-sandbox', "run the window without Chromium's sandbox, which root cannot have")
    // A mistyped command lands here.
    .allowExcessArguments()
    .action(async (flags: WizardFlags & { sandbox: boolean }, { args: [stray] }: Command) => {
      if (stray) {
        const advice = 'See "requorum --help". An inventory goes after -i.';
        throw new RequorumError('input', `There is no command "${stray}".`, advice);
      }
      const { showWindow } = await import('./open-window');
      await launchWizard(flags, async (launch) => {
        const obstacle = await showWindow(launch, flags.sandbox);
        if (!obstacle) return;
        say(`${obstacle}\nServing the same wizard to a browser instead.`);
        await (await import('./serve-wizard')).serveWizard(launch);
      });
    });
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
