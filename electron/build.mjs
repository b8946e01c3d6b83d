// Bundles the command, the desktop shell and the page into dist/. Nothing there needs node_modules, Electron aside.
import { build } from 'esbuild';
import { cp, readdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = dirname(dirname(fileURLToPath(import.meta.url)));

/** ssh2 and ws fall back to JavaScript when their native helpers fail to load. */
const noNativeModules = {
  name: 'native',
  setup(bundler) {
    const contents = 'module.exports = {}; throw new Error("Native modules are left out.");';
    const filter = /\.node$|^(cpu-features|bufferutil|utf-8-validate)$/;
    bundler.onResolve({ filter }, ({ path }) => ({ path, namespace: 'native' }));
    bundler.onLoad({ filter, namespace: 'native' }, () => ({ contents }));
  },
};

const common = { absWorkingDir: root, bundle: true, metafile: true, logLevel: 'warning' };
const node = {
  ...common,
  platform: 'node',
  target: 'node18.15',
  minifyWhitespace: true,
  minifySyntax: true,
  external: ['electron'],
  plugins: [noNativeModules],
};
const page = {
  ...common,
  target: 'chrome114',
  minify: true,
  define: { 'process.env.NODE_ENV': '"production"' },
  loader: { '.woff2': 'file' },
  assetNames: '[name]',
};

const bundles = [
  { ...node, entryPoints: ['electron/cli/main.ts'], outfile: 'dist/requorum.cjs' },
  { ...node, entryPoints: ['electron/desktop/main.ts'], outfile: 'dist/main.cjs' },
  { ...node, entryPoints: ['electron/desktop/preload.ts'], outfile: 'dist/preload.cjs' },
  { ...page, entryPoints: ['renderer/main.tsx'], outfile: 'dist/renderer/main.js' },
];
const copies = [
  ['electron/host/scripts', 'dist/scripts'],
  ['renderer/index.html', 'dist/renderer/index.html'],
  ['assets/icon.svg', 'dist/renderer/icon.svg'],
  ['assets/icon.png', 'dist/icon.png'],
  ['assets/sample-run.jsonl', 'dist/sample-run.jsonl'],
];

/** The licences of the libraries that were bundled, which must travel with them. */
async function writeLicences(results) {
  const inputs = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  const texts = [...folders].sort().map(async (folder) => {
    const read = (name) => readFile(resolve(root, folder, name), 'utf8');
    const { name, license } = JSON.parse(await read('package.json'));
    const file = (await readdir(resolve(root, folder))).find((name) => /^licen[cs]e/i.test(name));
    return `=== ${name} ===\n\n${file ? await read(file) : license}\n`;
  });
  await writeFile(join(root, 'dist/THIRD-PARTY-LICENSES.txt'), (await Promise.all(texts)).join('\n'));
}

try {
  await Promise.all([
    Promise.all(bundles.map((options) => build(options))).then(writeLicences),
    ...copies.map(([from, to]) => cp(join(root, from), join(root, to), { recursive: true })),
  ]);
} catch (error) {
  // esbuild has printed its own errors.
  if (!error.errors) console.error(error);
  process.exitCode = 1;
}
