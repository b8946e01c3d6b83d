import type { Instance } from '../../shared/model/instance';
import type { Shell } from '../ssh/types';
import type { Detected, Detector, Layout } from './supervisor';
import { staticPodLayout } from './static-pod';
import { detectStaticPod } from './static-pod-detect';
import { systemdLayout } from './systemd';
import { detectSystemd } from './systemd-detect';

const detectors: readonly Detector[] = [detectSystemd, detectStaticPod];

export async function detectLayouts(shell: Shell): Promise<Detected> {
  const found = await Promise.all(detectors.map((detect) => detect(shell)));
  return {
    installed: found.flatMap(({ installed }) => installed),
    unsupported: found.find(({ unsupported }) => unsupported)?.unsupported ?? null,
  };
}

export function layoutOf({ install }: Instance): Layout {
  return install.layout === 'systemd' ? systemdLayout(install) : staticPodLayout(install);
}
