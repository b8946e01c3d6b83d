// The wizard as an operator sees it, for Electron and for a browser alike.
import { expect, type Locator, type Page } from '@playwright/test';

export class WizardPage {
  readonly title: Locator;
  readonly cluster: Locator;
  readonly dialog: Locator;
  /** The button that carries on: the last one of the action bar. */
  readonly primary: Locator;

  constructor(readonly page: Page) {
    // Electron's pages would give up on a click after 30 s, which a slow machine can spend on a diagnosis.
    page.setDefaultTimeout(120_000);
    this.title = page.getByRole('heading', { level: 1 });
    this.cluster = page.getByRole('complementary', { name: 'Cluster' });
    this.dialog = page.getByRole('dialog').last();
    this.primary = page.locator('.action-bar > button').last();
  }

  button(name: string | RegExp, within: Page | Locator = this.page) {
    return within.getByRole('button', { name, exact: true });
  }

  tab(name: string) {
    return this.page.getByRole('tab', { name }).last();
  }

  stage(name: string) {
    return this.button(name, this.page.getByRole('navigation', { name: 'Stages' }));
  }

  /** The answer about a host that is gone. A null replacement removes it. */
  goneAnswer(host: string, replacement: string | null) {
    const name =
      replacement === null ? 'Remove it' : replacement === host ? 'reinstalled' : `Replace it with ${replacement} `;
    return this.page.getByRole('radio', { name }).and(this.page.locator(`[name="gone ${host}"]`));
  }

  get confirmOff() {
    return this.page.getByRole('checkbox', { name: 'powered off or isolated' });
  }

  /** The names of the ways on, the best first. */
  get moves() {
    return this.page.getByRole('group', { name: 'Ways on' }).getByRole('term');
  }

  /** A row of the Run screen, or of Review, by a part of its text. */
  step(title: string | RegExp) {
    return this.page.locator('.step > button').filter({ hasText: title });
  }

  /** From Diagnose: answers for the gone hosts, as in `{ n2: 'n4', n3: null }`. */
  async choose(gone: Record<string, string | null>, { confirmOff = false } = {}) {
    await this.button('Choose a repair').click();
    for (const [host, replacement] of Object.entries(gone)) await this.goneAnswer(host, replacement).check();
    if (confirmOff) await this.confirmOff.check();
  }

  async review() {
    await this.button('Review the plan').click();
    await expect(this.stage('Review')).toHaveAttribute('aria-current', 'step');
  }

  /** From Review. A plan that loses data needs the cluster's name. */
  async start({ typedName = '', stepByStep = false } = {}) {
    if (stepByStep) await this.page.getByRole('checkbox', { name: 'Step by step' }).check();
    await this.primary.click();
    if (typedName) {
      await this.dialog.getByRole('textbox').fill(typedName);
      await this.page.keyboard.press('Enter');
    }
  }

  /** Goes step by step until a row of the Run screen reads like this. */
  async stepUntil(row: RegExp) {
    const next = this.page.getByText(/^Next: /);
    await next.waitFor();
    while (!(await this.step(row).count())) {
      const before = await next.innerText();
      await this.button('Run this step').click();
      await next.filter({ hasNotText: before }).waitFor();
    }
  }

  /** Waits until the run ends or a step fails, and says what the screen said unless it recovered. */
  async expectRecovered(timeout = 240_000) {
    // Review can have an alert of its own, about a loss of data.
    await expect(this.stage('Run')).toHaveAttribute('aria-current', 'step', { timeout });
    // A resume shows the run as it stood, until the hosts are reached.
    await expect(this.page.getByText('Connecting to the hosts…')).toBeHidden({ timeout });
    await expect(this.button('See the report').or(this.page.getByRole('alert')).first()).toBeVisible({ timeout });
    expect(await this.title.innerText(), await this.page.getByRole('main').innerText()).toBe(
      'The cluster is recovered',
    );
  }

  /** From the end of a run, or from Report. Pass it to a launcher's `exported`. */
  async exportReport(format: 'HTML' | 'PDF' | 'Markdown' | 'JSON') {
    await this.stage('Report').click();
    await this.button('Export the report').click();
    await this.page.getByRole('menuitem', { name: format }).click();
  }
}
