// The types that all stages share.
export * from './actions';
export * from './assessment';
export * from './certificates';
export * from './choices';
export * from './connection';
export * from './control';
export * from './etcd';
export * from './facts';
export * from './instance';
export * from './inventory';
export * from './kubeadm';
export * from './kubernetes';
export * from './plan';
export * from './record';
export * from './snapshot';
