/** What a step does. Each kind has one executor in electron/steps. */
export type Action = { kind: string };

/** What must hold just before a step makes its change. */
export type Guard = { kind: string; text: string };
