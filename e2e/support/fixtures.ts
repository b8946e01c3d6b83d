import { test as base } from '@playwright/test';
import { Lab } from '../../electron/drill/lab';

export { expect } from '@playwright/test';

let labs = 0;
const nextLabName = () => `${process.env.DRILL_PREFIX}-${process.pid}-${++labs}`;

export const test = base.extend<{ lab: Lab }>({
  /** An empty lab that this process can reach. */
  // eslint-disable-next-line no-empty-pattern
  lab: async ({}, use) => {
    const lab = await Lab.start(nextLabName(), {}, (lab) => lab.link().then(() => lab));
    await use(lab);
    await lab.down();
  },
});
