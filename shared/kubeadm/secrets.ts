import { memo } from '../memo';
import type { Leaf } from '../model';
import { EMPTY } from './empty';

const HARMLESS_FIELDS = `
  kubernetesVersion version clusterName controlPlaneEndpoint certificatesDir imageRepository imageTag
  encryptionAlgorithm certificateValidityPeriod caCertificateValidityPeriod dnsDomain serviceSubnet podSubnet dataDir
  certSANs serverCertSANs peerCertSANs endpoints caFile certFile keyFile name hostPath mountPath pathType
  advertiseAddress criSocket taints imagePullPolicy ignorePreflightErrors skipPhases directory caCertPath ttl usages
  groups apiServerEndpoint kubeConfigPath format path owner permissions encoding type kind apiGroup maxSurge
  cgroupDriver clusterDomain clusterCIDR mode staticPodPath resolvConf bindAddress timeoutForControlPlane`;
const HARMLESS = new Set(HARMLESS_FIELDS.trim().split(/\s+/));

const ARGUMENT = /[eE]xtraArgs\.([a-z][\w-]*)(\[\d+\])?$/;
const SECRET_WORD = /secret|token|passw|pwd|credential|key|auth(?!oriz|entic)/i;
/** A login or a query in an address, or a bootstrap token. */
const SECRET_SHAPE = /[@?]|\b[a-z\d]{6}\.[a-z\d]{16}\b/;

/** A value is shown only in a field that is known to hold no secret. Every unknown field might. */
export function isShowable(path: string, value: Leaf): boolean {
  if (typeof value === 'boolean' || value === EMPTY || String(value) === '') return true;
  const text = String(value);
  if (SECRET_SHAPE.test(text)) return false;
  const argument = ARGUMENT.exec(path)?.[1];
  if (argument)
    return !SECRET_WORD.test(argument + text) || (/-(file|path|dir)$|config$/.test(argument) && text.startsWith('/'));
  const field = path.slice(path.lastIndexOf('.') + 1);
  if (typeof value === 'number' && /^(\w*[pP]ort|replicas|maxPods|maxRetry|verbosity|\w+Days)$/.test(field))
    return true;
  return HARMLESS.has(field) || /^timeouts\.\w+$/.test(path);
}

const concealed = new Map<string, string>();

/** A stand-in that is equal for equal values within this process. Unlike a hash, it gives nothing to guess against. */
export function conceal(value: Leaf): string {
  // The question mark keeps the stand-in from being shown as if it were the value.
  return memo(concealed, JSON.stringify(value), () => `hidden?${concealed.size}`);
}
