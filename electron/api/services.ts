import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { RequorumError } from '../../shared/errors';
import type { JournalEvent } from '../../shared/journal/events';
import type { Services } from './backend';

const unwired = (): Promise<never> => Promise.reject(new RequorumError('failed', 'This build has no engine yet.'));

export const services: Services = {
  createEngine: () => ({
    ...{ connect: unwired, diagnose: unwired, plan: unwired, recover: unwired, resume: unwired, undo: unwired },
    ...{ readRun: unwired, command: () => undefined, listRuns: async () => [], close: async () => undefined },
  }),
  withoutSecrets: ({ extraVars, ...options }) => options,
  async readSample() {
    const text = await readFile(join(__dirname, 'sample-run.jsonl'), 'utf8');
    return text
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line) as JournalEvent);
  },
  drills: { catalog: async () => ({ unavailable: null, scenarios: [] }), up: unwired },
};
