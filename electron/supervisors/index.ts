import type { EtcdService, Instance } from '../../shared/model';
import type { Shell } from '../ssh/types';
import { staticPod } from './static-pod';
import { detectStaticPod } from './static-pod-detect';
import { merged, type Detected, type Detector, type Supervisor } from './supervisor';
import { systemd } from './systemd';
import { detectSystemd } from './systemd-detect';

const detectors: Record<EtcdService['supervisor'], Detector> = {
  systemd: detectSystemd,
  'static-pod': detectStaticPod,
};

export async function detectEtcd(shell: Shell): Promise<Detected> {
  return merged(await Promise.all(Object.values(detectors).map((detect) => detect(shell))));
}

export function supervisorOf({ install }: Instance): Supervisor {
  switch (install.supervisor) {
    case 'systemd':
      return systemd(install);
    case 'static-pod':
      return staticPod(install);
  }
}
