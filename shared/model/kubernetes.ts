/** The Kubernetes side of one host. */
export interface KubernetesFacts {
  /** A kube-apiserver manifest is installed here. */
  isControlPlane: boolean;
  /** Null on a worker. */
  apiServerReady: boolean | null;
}
