import { app, protocol, session, type WebPreferences } from 'electron';
import type { PageFiles } from '../api/page-files';

const SCHEME = 'app';
export const ORIGIN = `${SCHEME}://requorum`;

export const SAFE_PREFERENCES: WebPreferences = {
  sandbox: true,
  contextIsolation: true,
  nodeIntegration: false,
  webviewTag: false,
  devTools: false,
  // The spelling checker would download dictionaries.
  spellcheck: false,
};

/** Must run before the app is ready. A page can then show the wizard's own files, and reach nothing else. */
export function hardenApp(): void {
  protocol.registerSchemesAsPrivileged([{ scheme: SCHEME, privileges: { standard: true, secure: true } }]);
  // SSH goes through Node. Chromium's own network stack has no work here.
  app.commandLine.appendSwitch('host-resolver-rules', 'MAP * ~NOTFOUND');
  app.commandLine.appendSwitch('no-proxy-server');
  app.on('web-contents-created', (_event, contents) => {
    contents.setWindowOpenHandler(() => ({ action: 'deny' }));
    contents.setWebRTCIPHandlingPolicy('disable_non_proxied_udp');
    contents.on('will-navigate', (event, url) => {
      if (url !== `${ORIGIN}/`) event.preventDefault();
    });
  });
}

export function hardenSession(files: PageFiles): void {
  const { defaultSession } = session;
  // Copy buttons need this one. Reading the clipboard is a different permission.
  const isAllowed = (permission: string) => permission === 'clipboard-sanitized-write';
  defaultSession.setPermissionRequestHandler((_contents, permission, grant) => grant(isAllowed(permission)));
  defaultSession.setPermissionCheckHandler((_contents, permission) => isAllowed(permission));
  defaultSession.setSpellCheckerLanguages([]);
  defaultSession.on('will-download', (event) => event.preventDefault());
  defaultSession.webRequest.onBeforeRequest(({ url }, decide) => decide({ cancel: !url.startsWith(`${ORIGIN}/`) }));
  protocol.handle(SCHEME, async ({ url }) => {
    const { body, ...rest } = await files.respond(new URL(url).pathname);
    return new Response(typeof body === 'string' ? body : new Uint8Array(body), rest);
  });
}
