import { COMPONENTS, type Component } from '../../model';
import { fileNameOf } from '../../paths';

const READ_AT_START: Record<Component, string[]> = {
  'kube-apiserver': ['kube-apiserver.yaml'],
  // The kubelet is restarted with any component, and this one's restart costs the least.
  'kube-scheduler': ['scheduler.conf', 'kubelet.conf'],
  'kube-controller-manager': ['controller-manager.conf'],
};

/** The components that must be restarted for a change to these files to count. */
export function componentsReading(paths: readonly string[]): Component[] {
  const names = paths.map(fileNameOf);
  return COMPONENTS.filter((component) => READ_AT_START[component].some((name) => names.includes(name)));
}

export function isProxyFile(path: string): boolean {
  return /^\/etc\/(nginx|haproxy)\//.test(path);
}
