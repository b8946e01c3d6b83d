import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { RequorumError, toProblem } from '../../shared/errors';
import type { JournalEvent } from '../../shared/journal/events';
import type { Services } from './backend';

// Loaded on demand, so that the window opens quickly.
const drills = () => import('../drill');

const unwired = (): Promise<never> => Promise.reject(new RequorumError('failed', 'This build has no engine yet.'));

export const services: Services = {
  createEngine: () => ({
    ...{ connect: unwired, diagnose: unwired, plan: unwired, recover: unwired, resume: unwired, undo: unwired },
    ...{ readRun: unwired, command: () => undefined, listRuns: async () => [], close: async () => undefined },
  }),
  async readSample() {
    const text = await readFile(join(__dirname, 'sample-run.jsonl'), 'utf8');
    return text
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line) as JournalEvent);
  },
  drills: {
    async catalog() {
      const { whyNoDrills, listScenarios } = await drills();
      const reason = whyNoDrills();
      const scenarios = listScenarios().map(({ name, description }) => ({ name, summary: description }));
      return { unavailable: reason && toProblem(reason), scenarios };
    },
    up: async (scenario, onProgress) => (await drills()).startDrill(scenario, onProgress),
    down: async () => (await drills()).stopDrill(),
  },
};
