import { defineConfig } from '@playwright/test';
import specs from '../playwright.config';

export default defineConfig({
  ...specs,
  testMatch: '*.bench.ts',
  outputDir: '../../test-results',
  timeout: 30 * 60_000,
  globalSetup: '../support/require-isolation.ts',
});
