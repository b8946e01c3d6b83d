// Bundles the command, the desktop shell and the page into dist/. Nothing there needs node_modules, Electron aside.
import { build } from 'esbuild';
import { existsSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = dirname(dirname(fileURLToPath(import.meta.url)));
const common = { absWorkingDir: root, bundle: true, logLevel: 'warning' };
const node = {
  ...common,
  platform: 'node',
  target: 'node18.15',
  minifyWhitespace: true,
  minifySyntax: true,
  external: ['electron'],
  plugins: [
    {
      // ssh2 and ws fall back to JavaScript when their native helpers fail to load.
      name: 'no-native-modules',
      setup(bundler) {
        const filter = /\.node$|^(cpu-features|bufferutil|utf-8-validate)$/;
        bundler.onResolve({ filter }, ({ path }) => ({ path, namespace: 'absent' }));
        bundler.onLoad({ filter, namespace: 'absent' }, () => ({
          contents: 'module.exports = {}; throw new Error("Native modules are left out.");',
        }));
      },
    },
  ],
};
const page = {
  ...common,
  target: 'chrome114',
  minify: true,
  define: { 'process.env.NODE_ENV': '"production"' },
  loader: { '.svg': 'dataurl', '.png': 'dataurl', '.woff2': 'file' },
};

const bundles = [
  { ...node, entryPoints: ['electron/cli/main.ts'], outfile: 'dist/requorum.cjs' },
  { ...node, entryPoints: ['electron/desktop/main.ts'], outfile: 'dist/main.cjs' },
  { ...node, entryPoints: ['electron/desktop/preload.ts'], outfile: 'dist/preload.cjs' },
  { ...page, entryPoints: ['renderer/main.tsx'], outfile: 'dist/renderer/main.js' },
];
const copies = [
  ['renderer/index.html', 'dist/renderer/index.html'],
  ['assets/icon.svg', 'dist/renderer/icon.svg'],
  ['assets/icon.png', 'dist/icon.png'],
  ['assets/sample-run.jsonl', 'dist/sample-run.jsonl'],
];

const present = (path) => existsSync(join(root, path));
await Promise.all([
  ...bundles.filter(({ entryPoints }) => entryPoints.every(present)).map((options) => build(options)),
  ...copies.filter(([from]) => present(from)).map(([from, to]) => cp(join(root, from), join(root, to))),
]).catch((error) => {
  // esbuild has printed its own errors.
  if (!error.errors) console.error(error);
  process.exitCode = 1;
});
