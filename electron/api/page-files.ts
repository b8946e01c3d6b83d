import { randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { extname, join } from 'node:path';

const TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.svg': 'image/svg+xml',
  '.woff2': 'font/woff2',
};
const NOTHING = "default-src 'none'; base-uri 'none'; form-action 'none'";
const PRINT_POLICY = `${NOTHING}; style-src 'unsafe-inline'; img-src data:; font-src data:; frame-ancestors 'self'`;

export interface Reply {
  status: number;
  headers: Record<string, string>;
  body: string | Buffer;
}

/** The wizard's own files, with the same policy in the app and in a browser. None of them is secret. */
export class PageFiles {
  private readonly printable = new Map<string, string>();

  constructor(private readonly folder: string) {}

  /** Gives a document a path that nobody can guess and that works once. */
  offerToPrint(html: string): string {
    const path = `/print/${randomUUID()}`;
    this.printable.set(path, html);
    return path;
  }

  /** `socket` is the one address that the page may connect to, if any. */
  async respond(path: string, socket = "'none'"): Promise<Reply> {
    const printable = this.printable.get(path);
    if (printable !== undefined) {
      this.printable.delete(path);
      return reply(200, printable, '.html', PRINT_POLICY);
    }
    if (path === '/') {
      // React Aria adds one style element, and finds its nonce here.
      const nonce = randomUUID();
      const page = await readFile(join(this.folder, 'index.html'), 'utf8');
      const policy =
        `${NOTHING}; script-src 'self'; style-src 'self' 'nonce-${nonce}'; img-src 'self' data:; font-src 'self'; ` +
        `connect-src ${socket}; frame-src 'self'; frame-ancestors 'none'`;
      return reply(
        200,
        page.replace('</head>', `<meta property="csp-nonce" nonce="${nonce}" /></head>`),
        '.html',
        policy,
      );
    }
    const isAsset = /^\/\w[\w.-]*\.(js|css|svg|woff2)$/.test(path);
    const body = isAsset ? await readFile(join(this.folder, path)).catch(() => null) : null;
    return body ? reply(200, body, extname(path)) : reply(404, 'Not found.');
  }
}

export function reply(status: number, body: string | Buffer, extension = '', policy = NOTHING): Reply {
  const headers = {
    'content-type': TYPES[extension] ?? 'text/plain; charset=utf-8',
    'content-security-policy': policy,
    'x-content-type-options': 'nosniff',
    'cross-origin-resource-policy': 'same-origin',
    'cross-origin-opener-policy': 'same-origin',
    'referrer-policy': 'no-referrer',
    'cache-control': 'no-store',
  };
  return { status, headers, body };
}
