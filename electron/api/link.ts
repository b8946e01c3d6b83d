import { createBirpc } from 'birpc';
import * as z from 'zod';
import { callSchemas, EVENTS_PER_MESSAGE, type Api, type CallName, type Listener } from '../../shared/api';
import { RequorumError, toProblem } from '../../shared/errors';
import type { Feed } from './feed';

export interface Link {
  receive(message: unknown): void;
  close(): void;
}

/** In birpc's messages, `r` is a call's result and `e` its error. */
type Outgoing = { r?: unknown; e?: unknown };

const callMessage = z.object({ t: z.literal('q'), i: z.string(), m: z.string(), a: z.array(z.unknown()) });

/** Serves the API to one page, over any transport that carries text. The page is not trusted. */
export function openLink(api: Api, feed: Feed, post: (message: string) => void): Link {
  let receive: (message: unknown) => void = () => undefined;
  let open = true;
  const page = createBirpc<Listener, Api>(api, {
    post: (message: Outgoing) => open && sliced(message).forEach((slice) => post(JSON.stringify(slice))),
    on: (listener) => void (receive = listener),
    eventNames: ['notify'],
    serialize: (message: Outgoing) => (message.e ? { ...message, e: toProblem(message.e) } : message),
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

/** A result that is a long list, such as a past run's journal, goes ahead of its reply in slices. */
function sliced({ r: list, ...reply }: Outgoing): object[] {
  if (!Array.isArray(list) || list.length <= EVENTS_PER_MESSAGE) return [{ ...reply, r: list }];
  const slices = [];
  for (let start = 0; start < list.length; start += EVENTS_PER_MESSAGE) {
    slices.push({ slice: list.slice(start, start + EVENTS_PER_MESSAGE) });
  }
  return [...slices, reply];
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
