import { BrowserWindow, dialog } from 'electron';
import { writeFile } from 'node:fs/promises';
import { extname } from 'node:path';
import { RequorumError, toProblem } from '../../shared/errors';
import type { FileDialogs } from '../api/backend';
import type { PageFiles } from '../api/page-files';
import { ORIGIN, SAFE_PREFERENCES } from './harden';

/** Only the operator, in a native dialog, chooses where a file is written. The page never does. */
export function desktopDialogs(window: BrowserWindow, files: PageFiles): FileDialogs {
  return {
    async pickPath({ title, folder }) {
      // Keys are in ~/.ssh.
      const { filePaths } = await dialog.showOpenDialog(window, {
        title,
        properties: [folder ? 'openDirectory' : 'openFile', 'showHiddenFiles'],
      });
      return filePaths[0] ?? null;
    },

    async deliver({ fileName, text, printed }) {
      const extension = extname(fileName).slice(1);
      const { canceled, filePath } = await dialog.showSaveDialog(window, {
        defaultPath: fileName,
        filters: [{ name: extension.toUpperCase(), extensions: [extension] }],
        properties: ['createDirectory', 'showOverwriteConfirmation'],
      });
      if (canceled || !filePath) return null;
      await writeFile(filePath, printed ? await toPdf(files.offerToPrint(text)) : text).catch((error: unknown) => {
        throw new RequorumError(
          'input',
          `${filePath} was not saved: ${toProblem(error).message}.`,
          'Choose another folder.',
        );
      });
      return { kind: 'saved', path: filePath };
    },
  };
}

async function toPdf(path: string): Promise<Buffer> {
  const page = new BrowserWindow({ show: false, webPreferences: { ...SAFE_PREFERENCES, javascript: false } });
  try {
    await page.loadURL(ORIGIN + path);
    return await page.webContents.printToPDF({ pageSize: 'A4', printBackground: true, preferCSSPageSize: true });
  } finally {
    page.destroy();
  }
}
