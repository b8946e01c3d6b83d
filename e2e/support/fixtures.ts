import { mkdirSync } from 'node:fs';
import { test as base } from '@playwright/test';
import type { DrillEtcd } from '../../electron/drill/etcd';
import { Lab } from '../../electron/drill/lab';
import { connectFlags, type Drill } from '../../electron/drill/scenario';
import { SCENARIOS, type ScenarioName } from '../../electron/drill/scenarios';
import { runBuiltCommand, type RunningCommand } from './cli';
import { startWriter } from './cluster';
import { startScenario, type DrillOptions } from './drill-options';

export { expect } from '@playwright/test';
export { expectOutcome, expectUndone, statusOf, YES } from './cli';
export { expectHealthy, keysOn, membersOf } from './cluster';
export { fingerprint } from './fingerprint';

type Start<Name extends ScenarioName> = (typeof SCENARIOS)[Name]['start'];
type Requorum = (args: string[], env?: NodeJS.ProcessEnv) => RunningCommand;

interface Fixtures {
  /** Keeps a busy disk from stalling the hosts. A spec that measures time sets it to false, with `test.use`. */
  skipSync: boolean;
  /** An empty lab that this process can reach. */
  lab: Lab;
  /** A scratch REQUORUM_HOME. */
  home: string;
  /** A scratch HOME. It and `home` are in this process's environment, and so in that of all that a test starts. */
  account: string;
  /** Runs the built command. */
  requorum: Requorum;
  /** Builds a scenario in `lab`. Its own `requorum` adds the flags that reach it, where the command takes them. */
  startDrill: <Name extends ScenarioName>(
    name: Name,
    options?: DrillOptions,
  ) => Promise<Awaited<ReturnType<Start<Name>>> & { requorum: Requorum; events?: DrillEtcd }>;
  startWriter: typeof startWriter;
}

const CONNECTING_COMMANDS = ['inventory', 'diagnose', 'plan', 'recover', 'serve'];
let labs = 0;

/* eslint-disable no-empty-pattern -- Playwright reads a fixture's dependencies from this pattern. */
export const test = base.extend<Fixtures>({
  skipSync: [true, { option: true }],

  lab: async ({ skipSync }, use) => {
    const name = `${process.env.DRILL_PREFIX}-${process.pid}-${++labs}`;
    const lab = await Lab.start(name, { skipSync }, (lab) => lab.link().then(() => lab));
    await use(lab);
    await lab.down();
  },

  home: ({}, use, testInfo) => use(testInfo.outputPath('home')),

  // The product reads ~/.ssh, ~/.ansible.cfg and an SSH agent, which must not be those of whoever runs the tests.
  account: [
    async ({ home }, use, testInfo) => {
      const account = testInfo.outputPath('account');
      mkdirSync(account, { recursive: true });
      const scratch = { HOME: account, REQUORUM_HOME: home, SSH_AUTH_SOCK: '', ANSIBLE_CONFIG: '' };
      const before = Object.fromEntries(Object.keys(scratch).map((name) => [name, process.env[name] ?? '']));
      Object.assign(process.env, scratch);
      await use(account);
      Object.assign(process.env, before);
    },
    { auto: true },
  ],

  requorum: async ({}, use) => {
    const commands: RunningCommand[] = [];
    await use((args, env) => {
      const command = runBuiltCommand(args, env);
      commands.push(command);
      return command;
    });
    for (const { child } of commands) child.kill('SIGKILL');
  },

  startDrill: ({ lab, requorum }, use) =>
    use(async (name, options) => {
      const drill: Drill = await startScenario(SCENARIOS[name], lab, options);
      const connected: Requorum = ([command, ...args], env) => {
        const flags = CONNECTING_COMMANDS.includes(command) ? connectFlags(drill.connect) : [];
        return requorum([command, ...flags, ...args], env);
      };
      return Object.assign(drill, { requorum: connected }) as never;
    }),

  startWriter: async ({}, use) => {
    const writers: ReturnType<typeof startWriter>[] = [];
    await use((...args) => {
      const writer = startWriter(...args);
      writers.push(writer);
      return writer;
    });
    await Promise.all(writers.map((writer) => writer.stop()));
  },
});
