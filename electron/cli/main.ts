#!/usr/bin/env node
import { Command, CommanderError, Option } from 'commander';
import { version } from '../../package.json';
import { toProblem, type ErrorKind, type Problem } from '../../shared/errors';
import type { Move } from '../../shared/journal/events';
import type { CommandName, Flags } from './commands';
import type { CompareFlags } from './compare';
import { addDrillCommand } from './drill';
import { addChoiceOptions, addConnectOptions } from './options';
import { printJson, say } from './terminal';
import { addOpenCommand, addServeCommand } from './wizard-commands';

const EXIT: Record<ErrorKind, number> = { failed: 1, input: 2, refused: 3 };

const program = new Command('requorum')
  .description('Diagnoses and recovers a broken Kubernetes control plane over SSH.')
  .version(version)
  .enablePositionalOptions()
  .exitOverride();

// A command's code is loaded on demand, so that each starts quickly.
function add(name: CommandName, description: string): Command {
  const command = program.command(name).description(description).option('--json', 'print one JSON document');
  return command.action(async () => {
    const { runCommand } = await import('./commands');
    process.exitCode = await runCommand(name, command.opts<Flags>(), command.args[0]);
  });
}

const format = (description: string, ...formats: string[]): Option =>
  new Option('--format <format>', description).choices(formats);
const yes = (): Option => new Option('-y, --yes', 'approve; this implies no other choice');
const RUN = ['[run]', 'default: the latest'] as const;

addOpenCommand(program);
addServeCommand(program);
addConnectOptions(add('inventory', 'show the hosts as understood; contacts nothing'));
addConnectOptions(add('diagnose', 'look at every host and say what is wrong; changes nothing')).addOption(
  format('print a report', 'html', 'md', 'json'),
);
addChoiceOptions(addConnectOptions(add('plan', 'show the least destructive repair; changes nothing'))).addOption(
  format('print a runbook for a change ticket', 'md'),
);
addChoiceOptions(addConnectOptions(add('recover', 'plan the repair, and run it')))
  .option('--plan <id>', 'run only if the plan is still this one')
  .addOption(yes());
addConnectOptions(add('resume', 'finish an interrupted run, or its follow-ups').argument(...RUN)).addOption(yes());
addConnectOptions(add('undo', 'put back the data and files of a run').argument(...RUN))
  .option('--remove <host>', 'gone for good, so skip it; repeatable', (host, all: string[] = []) => [...all, host])
  .option('--confirm-off', 'the gone hosts are powered off or isolated')
  .option('--accept-data-loss', 'go on although a gone host may hold newer writes')
  .addOption(yes());
add('report', 'print the report of a run')
  .argument(...RUN)
  .addOption(format('default: md', 'html', 'md', 'json'));
const compare = program
  .command('compare')
  .description('compare two kubeadm configurations, with defaults applied')
  .argument('<place>', 'local:PATH or HOST:PATH')
  .argument('<other-place>')
  .option('--cluster-wide', 'only the part that all control-plane hosts should share')
  .option('--json', 'print one JSON document');
addConnectOptions(compare).action(async (left: string, right: string, flags: CompareFlags) => {
  const { comparePlaces } = await import('./compare');
  process.exitCode = await comparePlaces(left, right, flags);
});
addDrillCommand(program);

// A reader that has seen enough, such as head, must not end a recovery halfway.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

function usageProblem({ message }: CommanderError): Problem {
  return { kind: 'input', message: message.replace(/^error: /, ''), advice: 'See "requorum --help".' };
}

program.parseAsync().catch(async (error: unknown) => {
  const isUsage = error instanceof CommanderError;
  if (isUsage && error.exitCode === 0) return;
  const problem = isUsage ? usageProblem(error) : toProblem(error);
  // Commander has printed its own message.
  if (!isUsage) say([problem.message, problem.advice].filter(Boolean).join('\n'));
  const { moves } = Object(error) as { moves?: Move[] };
  if (moves) say(['', ...(await import('./text')).movesText(moves)].join('\n'));
  if (process.argv.includes('--json')) printJson({ error: problem, moves });
  process.exitCode = EXIT[problem.kind];
});
