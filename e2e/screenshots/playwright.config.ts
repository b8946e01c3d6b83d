import { defineConfig } from '@playwright/test';
import base from '../playwright.config';

// Apart from the specs, because it writes into assets/.
export default defineConfig(base, {
  testMatch: 'record.ts',
  outputDir: '../../test-results',
  globalSetup: '../support/require-isolation.ts',
});
