/** The page's end of the API: Electron IPC on the desktop, a WebSocket in a browser. */
import { createBirpc } from 'birpc';
import type { Api, DesktopBridge, ExportRequest, Listener, Notice } from '../shared/api';
import { RequorumError, type Problem } from '../shared/errors';
import { joinParts } from '../shared/wire';

declare global {
  interface Window {
    requorum?: DesktopBridge;
  }
}

const RETRY_MS = 500;
const NORMAL_CLOSURE = 1000;
const bridge = window.requorum;

/** False in a browser, which has no menu, native dialogs or paths for dropped files. */
export const isDesktop = bridge !== undefined;

interface Subscriber {
  /** The first notice, and the first after each reconnection, is a snapshot. */
  onNotices(notices: Notice[]): void;
  /** Why the browser cannot reach `requorum serve`, or null once it does again. */
  onLink(problem: Problem | null): void;
}

const linkLost = new RequorumError(
  'failed',
  'This page is not connected to Requorum.',
  'Check that "requorum serve" still runs, and open the whole address that it printed. A run carries on meanwhile.',
);
const serverEnded = new RequorumError(
  'failed',
  'Requorum has ended.',
  'Start it again, and open the address that it prints.',
);

let subscriber: Subscriber | undefined;
let receive: (part: string) => void;
let socket: WebSocket | undefined;

/** Usable once the first snapshot has arrived. */
export const api = createBirpc<Api, Listener>(
  { notify: (notices) => subscriber?.onNotices(notices) },
  {
    post: (message: string) => {
      if (bridge) bridge.post(message);
      else if (socket?.readyState === WebSocket.OPEN) socket.send(message);
      else throw linkLost;
    },
    on: (listener) => void (receive = joinParts(listener)),
    serialize: JSON.stringify,
    deserialize: (message: { e?: Problem }) =>
      message.e ? { ...message, e: new RequorumError(message.e.kind, message.e.message, message.e.advice) } : message,
    // A recovery takes as long as it takes.
    timeout: -1,
  },
);

/** Opens the connection. Call it once. */
export function subscribe(to: Subscriber): void {
  subscriber = to;
  if (bridge) return bridge.listen(receive);
  openSocket(takeToken());
  // Pasting a new launch's address over the old one changes only the fragment.
  addEventListener('hashchange', () => location.hash.startsWith('#token=') && location.reload());
}

/** Moves the token out of the address bar, where a shared screen would show it, to where a reload finds it. */
function takeToken(): string {
  const given = new URLSearchParams(location.hash.slice(1)).get('token');
  if (given) {
    sessionStorage.setItem('token', given);
    history.replaceState(null, '', location.pathname);
  }
  return sessionStorage.getItem('token') ?? '';
}

function openSocket(token: string): void {
  socket = new WebSocket(`ws://${location.host}/api?${new URLSearchParams({ token })}`);
  socket.onopen = () => subscriber?.onLink(null);
  socket.onmessage = ({ data }: MessageEvent<string>) => receive(data);
  socket.onclose = ({ code }) => {
    const problem = code === NORMAL_CLOSURE ? serverEnded : linkLost;
    void api.$rejectPendingCalls(({ reject }) => reject(problem));
    subscriber?.onLink(problem);
    // Once the server has ended, whoever takes its port next is a stranger.
    if (problem === linkLost) setTimeout(() => openSocket(token), RETRY_MS);
  };
}

/** Null in a browser, which never reveals a path. */
export function pathOfDropped(file: File): string | null {
  return bridge?.pathOf(file) || null;
}

/** Saves, downloads or prints a document. Resolves to the file's path or name, or to null if there is none. */
export async function exportDocument(request: ExportRequest): Promise<string | null> {
  const exported = await api.exportDocument(request);
  switch (exported?.kind) {
    case undefined:
      return null;
    case 'saved':
      return exported.path;
    case 'download': {
      const href = URL.createObjectURL(new Blob([exported.text], { type: 'application/octet-stream' }));
      Object.assign(document.createElement('a'), { href, download: exported.fileName }).click();
      URL.revokeObjectURL(href);
      return exported.fileName;
    }
    case 'print': {
      document.querySelector('iframe')?.remove();
      const frame = Object.assign(document.createElement('iframe'), { src: exported.url, hidden: true });
      frame.onload = () => frame.contentWindow?.print();
      document.body.append(frame);
      return null;
    }
  }
}
