import { defineConfig } from '@playwright/test';

export default defineConfig({
  testMatch: '*.spec.ts',
  outputDir: '../test-results',
  // Each drill takes the same addresses, and one keeps two cores busy.
  workers: 1,
  timeout: 300_000,
  expect: { timeout: 60_000 },
  reporter: 'list',
  globalSetup: './support/require-isolation.ts',
  use: { launchOptions: { executablePath: '/usr/bin/chromium' } },
});
