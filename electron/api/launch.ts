import { connectOptionsSchema, type ConnectOptions } from '../../shared/model/connection';

/** The command hands its options to the app here, not in arguments, which Chromium would read and `ps` would show. */
export function launchEnvironment(options: ConnectOptions | null): Record<string, string> {
  return options ? { REQUORUM_CONNECT: JSON.stringify(options) } : {};
}

/** Also removes them, so that no program that the app starts inherits them. */
export function takeLaunchOptions(): ConnectOptions | null {
  const text = process.env.REQUORUM_CONNECT;
  delete process.env.REQUORUM_CONNECT;
  return text ? connectOptionsSchema.parse(JSON.parse(text)) : null;
}
