/** What the operator can do. A failure lands in `problem`, which every screen shows. */
import type { ExportRequest } from '../../shared/api';
import { toProblem } from '../../shared/errors';
import { foldJournal, type RunState } from '../../shared/journal/fold';
import type { ConnectOptions, RunCommand } from '../../shared/model';
import { api, exportDocument, isDesktop } from '../api';
import { blankDraft, useWizard, type OpenDialog, type View } from './store';

const { getState, setState } = useWizard;

export function attempt(work: () => Promise<unknown>): void {
  setState({ problem: null });
  work().catch((error: unknown) => setState({ problem: toProblem(error) }));
}

export function show(view: View): void {
  setState({ view, problem: null, dialog: null });
}

/** Leaves past runs for wherever this session stands. */
export function goBack(): void {
  const { run, session } = getState();
  show(run ? { screen: 'run', recorded: null } : { screen: session.inventory ? 'diagnose' : 'connect' });
}

export function openDialog(dialog: OpenDialog): void {
  setState({ dialog });
}

export function closeDialog(): void {
  setState({ dialog: null });
}

async function connectAndDiagnose(options: ConnectOptions): Promise<void> {
  await api.connect(options);
  await api.diagnose();
}

/** With `hostEdits`, the backend takes an option that is left out as dropped, and does not fill it in again. */
function asEdit(options: ConnectOptions): ConnectOptions {
  return { ...options, hostEdits: options.hostEdits ?? getState().session.connect?.hostEdits ?? [] };
}

export function connect(options: ConnectOptions): void {
  const { connect: tried, problem, inventory } = getState().session;
  // A remembered option may be why the cluster did not open, so a second try can drop it.
  const isRetry =
    problem && !inventory && tried && tried.inventory === options.inventory && tried.host === options.host;
  setState({ draft: blankDraft, view: { screen: 'connect' }, dialog: null, replanning: null });
  attempt(() => connectAndDiagnose(isRetry ? asEdit(options) : options));
}

/** Connects to the same cluster with other options, keeping the operator's place and answers. */
export function reconnect(options: ConnectOptions): void {
  closeDialog();
  attempt(() => connectAndDiagnose(asEdit(options)));
}

export function refresh(): void {
  const { session, view, run } = getState();
  if (session.activity) return;
  // A resumed run may be about another cluster than the one that was opened, or the first one of this session.
  if (run && (run.connect.inventory !== session.connect?.inventory || run.connect.host !== session.connect?.host)) {
    return connect(run.connect);
  }
  if (!session.inventory) return;
  if (view.screen !== 'choose' && view.screen !== 'review') show({ screen: 'diagnose' });
  attempt(() => api.diagnose());
}

export function startOver(): void {
  attempt(async () => {
    await api.disconnect();
    setState({ draft: blankDraft, view: { screen: 'connect' }, dialog: null });
  });
}

export function startDrill(scenario: string): void {
  show({ screen: 'connect' });
  attempt(async () => connect(await api.startDrill(scenario)));
}

export function stopDrill(): void {
  attempt(async () => {
    await api.stopDrill();
    if (!getState().session.inventory) startOver();
  });
}

/** Asks for a file or a folder on the machine that Requorum runs on. */
export async function pickPath(title: string, folder = false): Promise<string | null> {
  if (isDesktop) return api.pickPath({ title, folder });
  const path = await new Promise<string | null>((resolve) => setState({ pathRequest: { title, folder, resolve } }));
  setState({ pathRequest: null });
  return path;
}

export function openInventory(options: ConnectOptions, folder = false): void {
  attempt(async () => {
    const inventory = await pickPath(folder ? 'Open an inventory folder' : 'Open an inventory', folder);
    if (inventory) connect({ ...options, inventory });
  });
}

export async function readRun(id: string): Promise<RunState> {
  return foldJournal(await api.readRun(id));
}

export function openRun(id: string, screen: 'run' | 'report'): void {
  if (id === getState().run?.run) show({ screen, recorded: null });
  else attempt(async () => show({ screen, recorded: { id, run: await readRun(id) } }));
}

export function startRun(stepByStep: boolean, start: (pace: { stepByStep: boolean }) => Promise<unknown>): void {
  setState({ stepByStep, starting: true, dialog: null });
  attempt(() => start({ stepByStep }).finally(() => setState({ starting: false })));
}

export function tellRun(command: RunCommand): void {
  attempt(() => api.command(command));
}

export function save(request: ExportRequest): void {
  attempt(async () => {
    const where = await exportDocument(request);
    if (where) setState({ toast: `Saved ${where}` });
  });
}
