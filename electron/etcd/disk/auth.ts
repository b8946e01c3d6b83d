import { Message } from './protobuf';

const Field = { header: 100, enable: 1000, disable: 1011 } as const;
/** Either request is a header with a user's name, and nothing else. */
const MAX_BYTES = 512;
/** How the header's tag begins. Requests about keys have lower numbers, so they come before it. */
const HEADER_TAG = 0x80 | ((Field.header * 8 + 2) & 0x7f);

/** Whether a log entry's data turns user authentication on or off. Null for any other request. */
export function parseAuthSwitch(data: Buffer): boolean | null {
  if (data[0] !== HEADER_TAG || data.length > MAX_BYTES) return null;
  const request = new Message(data);
  return request.has(Field.enable) ? true : request.has(Field.disable) ? false : null;
}
