/** Which empty values Go can tell from an absent field: those behind a pointer, and the entries of lists and maps. */
import type { Leaf } from '../model';

/** Stands for an item or a mapping that is there, but sets nothing. */
export const EMPTY = '{}';

const oneOf = (names: string): RegExp => new RegExp(`(^|\\.)(${names.trim().split(/\s+/).join('|')})$`);

/** The keys of these maps are the user's own, so no rule about a field's name applies to them. */
const ENTRY =
  /([eE]xtraArgs|labels|annotations|featureGates|eviction(Hard|Soft|SoftGracePeriod|MinimumReclaim)|Reserved|PolicyOptions|staticPodURLHeader|Sysctls|limits|vmodule|authProvider\.config)[.[]|\]$/;
const STRING_POINTERS =
  /^(resolvConf|users\[.*\]\.(gecos|groups|homeDir|shell|passwd|primaryGroup|sudo)|diskSetup\..*\.(tableType|partition|replaceFS))$/;
const STRUCT_POINTERS = oneOf(`
  tracing userNamespaces external bootstrapToken file kubeConfig exec authProvider valueFrom
  contentFrom passwdFrom ntp diskSetup ignition containerLinuxConfig`);
/** Each has a default that an empty value turns off. */
const KUBELET_COLLECTIONS = /^(evictionHard|enforceNodeAllocatable|clusterDNS)$/;
const PLAIN_BOOLEANS = oneOf(`
  readOnly unsafeSkipCAVerification disabled append strict force forceUpgrade dryRun cleanupTmpDir printConfig
  allow\\w+Upgrades useExperimentalRetryJoin insecureSkipTLSVerify provideClusterInfo bindAddressHardFail
  enableProfiling masqueradeAll strictARP tcpBeLiberal enableDSR forwardHealthCheckVip windowsRunAsService splitStream
  serverTLSBootstrap enableContentionProfiling runOnce protectKernelDefaults kernelMemcgNotification
  rotateCertificates`);
const PLAIN_NUMBERS = oneOf(`
  bindPort clientConnection\\.(burst|qps) logging\\..* port readOnlyPort registryBurst eventBurst kubeAPIBurst
  nodeLeaseDurationSeconds maxPods maxOpenFiles evictionMaxPodGracePeriod podsPerCore numaNode priority`);
const COMPONENT_DURATION_POINTERS =
  /^(conntrack\.tcp\w+Timeout|cpuCFSQuotaPeriod|containerLogMonitorInterval|crashLoopBackOff\.\w+)$/;

export function isEntry(path: string): boolean {
  return ENTRY.test(path);
}

/** `isComponent` is for the kubelet and kube-proxy. kubeadm's own durations are all pointers. */
export function equalsAbsent(path: string, value: Leaf, isComponent: boolean): boolean {
  if (isEntry(path)) return false;
  if (value === '') return !STRING_POINTERS.test(path);
  if (value === false) return PLAIN_BOOLEANS.test(path);
  if (value === '0s') return isComponent && !COMPONENT_DURATION_POINTERS.test(path);
  return String(value) === '0' && PLAIN_NUMBERS.test(path);
}

/** What a mapping or a list that sets nothing leaves behind, if it counts. */
export function traceOfEmpty(path: string, isList: boolean): Leaf | null {
  if (KUBELET_COLLECTIONS.test(path)) return isList ? [] : EMPTY;
  return isEntry(path) || STRUCT_POINTERS.test(path) ? EMPTY : null;
}
