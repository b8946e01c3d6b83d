export { compareConfigurations, type Comparison, type Difference } from './compare';
export { parseConfiguration, type Configuration } from './configuration';
export { selectContext } from './kubeconfig';
export { correctedSans, findBadSans, inventorySans, isValidSan, type BadSan } from './san';
