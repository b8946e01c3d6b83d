import type { Command } from 'commander';
import { RequorumError } from '../../shared/errors';
import { addWizardOptions, launchWizard, type WizardFlags } from './serve';
import { say } from './terminal';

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
