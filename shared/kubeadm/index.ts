export { clusterWideFacts, compareClusterWide, type ClusterWideFacts } from './cluster-wide';
export { compareConfigurations, type CompareOptions, type Comparison, type Difference } from './compare';
export { parseConfiguration, type Configuration } from './configuration';
export { selectContext, type KubeContext } from './kubeconfig';
export { correctedSans, findBadSans, inventorySans, isValidSan, type BadSan, type HostNames } from './san';
