import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { toProblem } from '../../shared/errors';
import { createEngine } from '../run/create-engine';
import { parseJournal } from '../run/journal';
import type { Services } from './backend';

// Loaded on demand, so that the window opens quickly.
const drills = () => import('../drill');

export const services: Services = {
  createEngine,
  async readSample() {
    const file = join(__dirname, 'sample-run.jsonl');
    return parseJournal(await readFile(file, 'utf8'), file);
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
