// Installs what the tests need on a fresh Debian machine.
import { baseImage, installMachinePackages } from '../../electron/drill/images';
import { installPackages, requireLinuxRoot, together } from '../../electron/drill/machine';
import { exitWith } from './exit';

const PACKAGES = [
  ...['xvfb', 'xauth', 'chromium', 'fonts-dejavu-core'],
  'zip',
  'shellcheck',
  // Slows a drill's disk.
  'strace',
  // Electron's libraries.
  ...['libgtk-3-0', 'libnss3', 'libasound2', 'libgbm1'],
  // The reference that inventories are compared with.
  'ansible-core',
];

async function main() {
  requireLinuxRoot();
  await installMachinePackages(console.log);
  await together([installPackages(PACKAGES, console.log), baseImage(console.log)]);
}

main().catch(exitWith);
