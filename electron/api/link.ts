import { createBirpc } from 'birpc';
import * as z from 'zod';
import { callSchemas, type Api, type CallName, type Listener } from '../../shared/api';
import { RequorumError, toProblem } from '../../shared/errors';
import { toParts } from '../../shared/wire';
import type { SessionFeed } from './session-feed';

export interface Link {
  receive(message: unknown): void;
  close(): void;
}

const callMessage = z.object({ t: z.literal('q'), i: z.string(), m: z.string(), a: z.array(z.unknown()) });

/** Serves the API to one page, over any transport that carries text. The page is not trusted. */
export function openLink(api: Api, feed: SessionFeed, post: (message: string) => void): Link {
  let receive: (message: unknown) => void = () => undefined;
  let open = true;
  const page = createBirpc<Listener, Api>(api, {
    post: (parts: string[]) => open && parts.forEach((part) => post(part)),
    on: (listener) => void (receive = listener),
    eventNames: ['notify'],
    serialize: (message: { e?: unknown }) => toParts(message.e ? { ...message, e: toProblem(message.e) } : message),
    deserialize: (text: string) => callMessage.parse(JSON.parse(text)),
    // What is not a call has nobody to reply to.
    onGeneralError: () => true,
    resolver:
      (name) =>
      (...args: unknown[]) =>
        call(api, name, args).finally(() => feed.flush()),
  });
  const unwatch = feed.watch((notices) => void page.notify(notices));
  return {
    receive,
    close() {
      open = false;
      unwatch();
    },
  };
}

async function call(api: Api, name: string, args: unknown[]): Promise<unknown> {
  if (!Object.hasOwn(callSchemas, name)) throw new RequorumError('input', `There is no call named "${name}".`);
  const parsed = callSchemas[name as CallName].safeParse(args);
  if (!parsed.success) {
    const faults = parsed.error.issues.map(({ path, message }) =>
      [path.slice(1).join('.'), message].filter(Boolean).join(': '),
    );
    throw new RequorumError(
      'input',
      `The request to ${name} is not valid (${faults.join('; ')}).`,
      'Correct it and try again.',
    );
  }
  return (api[name as CallName] as (...args: unknown[]) => Promise<unknown>)(...parsed.data);
}
