/** `input`: the operator can correct it. `refused`: going on would be unsafe. `failed`: something broke. */
export type ErrorKind = 'input' | 'refused' | 'failed';

/** An error as it crosses IPC or enters the journal. */
export interface Problem {
  kind: ErrorKind;
  /** The cause, as a sentence. */
  message: string;
  /** The next action, as a sentence. */
  advice: string | null;
}

export class RequorumError extends Error implements Problem {
  constructor(
    readonly kind: ErrorKind,
    message: string,
    readonly advice: string | null = null,
  ) {
    super(message);
  }
}

export function toProblem(error: unknown): Problem {
  if (error instanceof RequorumError) return { kind: error.kind, message: error.message, advice: error.advice };
  return { kind: 'failed', message: error instanceof Error ? error.message : String(error), advice: null };
}

export function refusal(message: string, advice = 'Look at the cluster again, and make a new plan.'): RequorumError {
  return new RequorumError('refused', message, advice);
}
