import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { SCENARIOS } from '../../electron/drill/scenarios';
import { test } from '../support/app';
import { expectHealthy } from '../support/fixtures';
import { WizardPage } from '../support/wizard';
import { measure, onDrill, seconds } from './measure';
import { latestRun, peakMiBOf } from './timed';

test('two of three, in the window', ({ openDesktop, account, home }) =>
  measure('Two of three are lost, with 5 MiB, in the window', () =>
    onDrill(SCENARIOS['quorum-lost'], { databaseMiB: 5 }, async ({ connect, etcd, member, spares }) => {
      mkdirSync(join(account, '.ssh'), { recursive: true });
      const config = `User ${connect.user}\nIdentityFile ${connect.privateKey}\nUserKnownHostsFile ${connect.knownHosts}\n`;
      writeFileSync(join(account, '.ssh/config'), config);
      const { app, page, willPick } = await openDesktop();
      const wizard = new WizardPage(page);
      // Playwright's own waits look only every half second.
      const shown = (text: RegExp) =>
        page.waitForFunction((text) => text.test(document.body.textContent!), text, { polling: 20 });

      await willPick(connect.inventory);
      await wizard.button('Open an inventory').hover();
      const [firstHost, diagnosed] = await Promise.all([
        seconds(() => shown(/[1-5] of 5 checked/)),
        seconds(() => shown(/Choose a repair/)),
        wizard.button('Open an inventory').click(),
      ]);
      await wizard.choose({ n2: 'n4', n3: 'n5' }, { confirmOff: true });
      await wizard.review();
      const [recovered] = await Promise.all([seconds(() => shown(/The cluster is recovered/)), wizard.start()]);
      const peakMiB = peakMiBOf(app.process().pid!);
      await app.close();
      await expectHealthy(etcd, [member(1), ...spares]);
      const run = latestRun(home);
      return {
        'first host on screen, s': firstHost,
        'diagnosis on screen, s': diagnosed,
        'first write, s': run.until('service-restored'),
        'three voters, s': run.until('step-ended', /promote/),
        'recovered, on screen, s': recovered,
        "peak memory of Electron's main process, MiB": peakMiB,
      };
    }),
  ));
