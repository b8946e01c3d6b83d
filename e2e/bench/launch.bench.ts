import { test } from '../support/app';
import { WizardPage } from '../support/wizard';
import { measure, seconds } from './measure';

// The time includes Playwright's own attaching, so an operator waits less.
test('launch', ({ openDesktop }) =>
  measure('Launch', async () => {
    let desktop;
    const usable = await seconds(async () => {
      desktop = await openDesktop();
      await new WizardPage(desktop.page).button('Open an inventory').waitFor();
    });
    await desktop.app.close();
    return { 'to a usable window, s': usable };
  }));
