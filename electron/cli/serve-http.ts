import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { WebSocketServer } from 'ws';
import { RequorumError, toProblem } from '../../shared/errors';
import type { Link } from '../api/link';
import { reply, type PageFiles, type Reply } from '../api/page-files';

const ADDRESS = '127.0.0.1';
/** Any port, because `ssh -L` may forward a different one. Any other name is DNS rebinding. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost)(:\d{1,5})?$/;
const NORMAL_CLOSURE = 1000;
const MAX_MESSAGE_BYTES = 4 * 1024 * 1024;

export interface WizardServer {
  /** The token is in the fragment, which a browser sends to nobody. */
  url: string;
  port: number;
  close(): void;
}

/** Serves the wizard on loopback. Its files are open to every local user; its API needs this launch's token. */
export async function startServer(
  port: number,
  files: PageFiles,
  openLink: (post: (message: string) => void) => Link,
): Promise<WizardServer> {
  const token = randomBytes(32).toString('base64url');
  const sockets = new WebSocketServer({ noServer: true, maxPayload: MAX_MESSAGE_BYTES });

  const server = createServer((request, response) => {
    void respond(files, request)
      .catch((error: unknown) => reply(500, toProblem(error).message))
      .then(({ status, headers, body }) => response.writeHead(status, headers).end(body));
  });
  server.on('upgrade', (request, stream, head) => {
    // A browser that never answers must not hold up the exit.
    request.socket.unref();
    stream.on('error', () => stream.destroy());
    if (!mayUseApi(request, token)) return void stream.end('HTTP/1.1 403 Forbidden\r\nConnection: close\r\n\r\n');
    sockets.handleUpgrade(request, stream, head, (socket) => {
      const link = openLink((message) => socket.send(message));
      socket.on('message', (data) => link.receive(String(data)));
      socket.on('error', () => socket.terminate());
      socket.on('close', () => link.close());
    });
  });

  await once(server.listen(port, ADDRESS), 'listening').catch((error: unknown) => {
    const advice = 'Choose another with --port, or leave it out to get a free one.';
    throw new RequorumError('input', `Port ${port} cannot be used: ${toProblem(error).message}.`, advice);
  });
  const bound = (server.address() as AddressInfo).port;
  return {
    url: `http://${ADDRESS}:${bound}/#token=${token}`,
    port: bound,
    close() {
      for (const socket of sockets.clients) socket.close(NORMAL_CLOSURE);
      server.close();
      server.closeAllConnections();
    },
  };
}

async function respond(
  files: PageFiles,
  { method, url = '', headers: { host = '' } }: IncomingMessage,
): Promise<Reply> {
  if (!LOOPBACK_HOST.test(host)) return reply(403, 'Requorum answers only as 127.0.0.1 or localhost.');
  if (method !== 'GET') return reply(405, 'Only GET is served.');
  return files.respond(url.replace(/\?.*/, ''), `ws://${host}`);
}

function mayUseApi({ url = '', headers: { host = '', origin } }: IncomingMessage, token: string): boolean {
  const [given, wanted] = [Buffer.from(url), Buffer.from(`/api?token=${token}`)];
  return (
    LOOPBACK_HOST.test(host) &&
    origin === `http://${host}` &&
    given.length === wanted.length &&
    timingSafeEqual(given, wanted)
  );
}
