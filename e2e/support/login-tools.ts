import { scriptedImage, unpackPackages } from '../../electron/drill/images';
import { machine } from '../../electron/drill/machine';
import { run, sh } from '../../electron/host';

/** A layer with a PAM module for one-time codes, and OpenSSH's software FIDO token for this machine's ssh. */
export async function loginTools() {
  const release = await run(machine, sh`. /etc/os-release; printf %s "$VERSION_CODENAME"`);
  const script = sh`
    ${unpackPackages('trixie', ['libpam-oath', 'liboath0t64'])}
    mkdir usr
    mv unpacked/usr/lib usr/
    ${unpackPackages(release, ['openssh-tests'])}
    mv "$(find unpacked -name sk-dummy.so)" software-token.so
    rm -r unpacked`;
  return scriptedImage('login-tools', script);
}
