import type { Duplex, Readable, Writable } from 'node:stream';

/** A command running on a host, as the login user. */
export interface Channel {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  close(): void;
}

/** A logged-in SSH connection, through ssh2 or through the system's ssh. */
export interface Connection {
  /** Rejects with SessionRefused when the host allows no more sessions. */
  open(command: string, terminal: boolean): Promise<Channel>;
  /** Resolves once the far end has accepted TCP. Rejects with the server's own words. */
  forward(hostname: string, port: number, giveUp: AbortSignal): Promise<Duplex>;
  close(): void;
  closed: Promise<void>;
}

export class SessionRefused extends Error {}

/** The host hung up before the login ended. A busy sshd does that, so it is worth another try. */
export class HungUp extends Error {}

/** A slow host gets this long for each of logging in and becoming root. Time spent on questions is not counted. */
export const LOGIN_LIMIT_MS = 60_000;

/** A connection that stays silent for this many keepalive intervals is dead. */
export const KEEPALIVE = { intervalMs: 2000, misses: 4 };
