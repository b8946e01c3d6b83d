// Makes self-contained desktop apps from dist/. Usage: npm run package -- [--out FOLDER] [PLATFORM-ARCH ...]
import { flipFuses, FuseV1Options as Fuse, FuseVersion, getCurrentFuseWire } from '@electron/fuses';
import { packager } from '@electron/packager';
import { cp, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';

const root = dirname(dirname(fileURLToPath(import.meta.url)));

/** The app holds root on clusters, so nothing may borrow its binary, or swap its code, from outside. */
const FUSES = [
  [Fuse.RunAsNode, false],
  [Fuse.EnableNodeOptionsEnvironmentVariable, false],
  [Fuse.EnableNodeCliInspectArguments, false],
  [Fuse.EnableEmbeddedAsarIntegrityValidation, true],
  [Fuse.OnlyLoadAppFromAsar, true],
  [Fuse.GrantFileProtocolExtraPrivileges, false],
];

async function setFuses(folder, platform) {
  const app = join(folder, { darwin: 'Requorum.app', win32: 'requorum.exe', linux: 'requorum' }[platform]);
  const wire = await getCurrentFuseWire(app);
  await flipFuses(app, {
    version: FuseVersion.V1,
    // Changing the binary voids its signature, and Apple silicon runs nothing unsigned.
    resetAdHocDarwinSignature: platform === 'darwin' && process.platform === 'darwin',
    ...Object.fromEntries(FUSES.filter(([fuse]) => fuse in wire)),
  });
}

/** The bundles need no node_modules, so the app is dist/ and a manifest. */
async function stage(folder) {
  const { name, version, description, license, main } = JSON.parse(await readFile(join(root, 'package.json'), 'utf8'));
  const manifest = { name, productName: 'Requorum', version, description, license, main };
  await writeFile(join(folder, 'package.json'), JSON.stringify(manifest));
  await cp(join(root, 'LICENSE'), join(folder, 'LICENSE'));
  await cp(join(root, 'dist'), join(folder, 'dist'), {
    recursive: true,
    filter: (path) => !path.endsWith('requorum.cjs'),
  });
}

async function packageFor(target, dir, out) {
  const [, platform, arch] = /^(linux|darwin|win32)-(x64|arm64)$/.exec(target) ?? [];
  if (!platform) throw new Error('A target is linux, darwin or win32, then -x64 or -arm64.');
  const [folder] = await packager({
    ...{ dir, out, platform, arch, asar: true, prune: false, overwrite: true, quiet: true },
    electronVersion: createRequire(import.meta.url)('electron/package.json').version,
    executableName: 'requorum',
    icon: join(root, 'assets', 'icon'),
    appBundleId: 'org.requorum.app',
    appCategoryType: 'public.app-category.developer-tools',
    win32metadata: { CompanyName: 'Requorum' },
  });
  await setFuses(folder, platform).catch(async (error) => {
    await rm(folder, { recursive: true });
    throw error;
  });
  return folder;
}

const { values, positionals } = parseArgs({
  options: { out: { type: 'string', default: join(root, 'release') } },
  allowPositionals: true,
});
const staging = await mkdtemp(join(tmpdir(), 'requorum-package-'));
await stage(staging);
for (const target of positionals.length > 0 ? positionals : [`${process.platform}-${process.arch}`]) {
  try {
    console.log(`${target}: ${await packageFor(target, staging, values.out)}`);
  } catch (error) {
    console.error(`${target} was not built: ${error.message}`);
    process.exitCode = 1;
  }
}
await rm(staging, { recursive: true });
