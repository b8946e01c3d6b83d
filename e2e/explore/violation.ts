export const INVARIANTS = {
  1: 'No acknowledged write on a surviving disk is lost, unless the loss was stated and accepted',
  2: 'A cluster that served never loses quorum through the product, and a bystander never changes',
  3: 'What the product says of the cluster, of its own work and of the next moves is true',
  4: 'Within three plans the cluster is healthy, once each stated obstacle is mended',
  5: 'No secret is stored',
};

export class Violation extends Error {
  constructor(
    readonly invariant: keyof typeof INVARIANTS,
    message: string,
  ) {
    super(message);
  }
}
