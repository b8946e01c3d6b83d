import js from '@eslint/js';
import reactHooks from 'eslint-plugin-react-hooks';
import { defineConfig } from 'eslint/config';
import typescript from 'typescript-eslint';

const tests = ['**/*.test.{ts,tsx}', 'e2e/**'];
const electronPackage = { regex: '^electron$', message: 'Only electron/desktop may import Electron.' };
const privileged = { regex: '^node:|^ssh2$|/electron/', message: 'This layer runs without Node.' };
const renderer = { regex: '^react|/renderer/', message: 'Only the renderer draws.' };
const forbid = (files, ...patterns) => ({
  files: [files],
  ignores: tests,
  rules: { 'no-restricted-imports': ['error', { patterns }] },
});

export default defineConfig(
  { ignores: ['dist', 'release', 'test-results'] },
  js.configs.recommended,
  typescript.configs.recommended,
  { files: ['**/*.mjs'], languageOptions: { globals: { process: 'readonly', console: 'readonly' } } },
  { files: ['**/*.cjs'], languageOptions: { sourceType: 'commonjs' } },
  { rules: { '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }] } },
  {
    files: ['**/*.{ts,tsx}'],
    ignores: tests,
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      eqeqeq: 'error',
      // Each of these makes every start of the command slower.
      'no-restricted-syntax': [
        'error',
        {
          selector: 'ImportDeclaration[source.value="zod"] > ImportSpecifier',
          message: "Write import * as z from 'zod'. Otherwise all of zod is bundled.",
        },
        {
          selector: 'Literal[regex.pattern=/[^ -~]/]',
          message: 'Write it as \\uXXXX. One wide character doubles the size of the bundle in memory.',
        },
      ],
      '@typescript-eslint/explicit-module-boundary-types': 'error',
      '@typescript-eslint/no-floating-promises': 'error',
      '@typescript-eslint/no-misused-promises': 'error',
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
    },
  },
  { files: ['renderer/**'], ...reactHooks.configs.flat.recommended },
  forbid('shared/**', electronPackage, privileged, renderer),
  forbid('renderer/**', electronPackage, privileged),
  forbid('electron/**', electronPackage, renderer),
  forbid('electron/desktop/**', renderer),
  { files: ['shared/**'], rules: { 'no-restricted-globals': ['error', 'window', 'document', 'process', 'Buffer'] } },
);
