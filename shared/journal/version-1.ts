import type { Line, Migration } from './events';

/** By the field that holds the object: the old name and the new. */
const RENAMED: Record<string, string[]> = {
  hosts: ['bystander', 'foreign'],
  leftovers: ['authorities', 'cas'],
  certificates: ['isAuthority', 'isCa'],
  renewals: ['authority', 'ca'],
  install: ['layout', 'supervisor'],
};
/** The keys in these are the operator's. */
const USER_KEYED = new Set(['settings', 'changes', 'variables']);
const QUOTES_HOSTS = ['text', 'damage', 'reason', 'message', 'complaint'];

export const fromVersion1: Migration = (lines, { redact, isContinued }) => {
  const [first] = lines;
  // Release 0.1.0 stored the logs of hosts as they came.
  const isRaw = !first?.isRedacted;
  const timers: Line[] = [];
  const has = (type: string, step: string, result?: string): boolean =>
    lines.some((line) => line.type === type && line.step === step && line.result === result);

  for (const line of lines) {
    if (line.type === 'sitting-started') line.type = 'pass-started';
    if (line.type === 'sitting-ended') line.type = 'pass-ended';
    visit(line, '', (node, holder) => {
      const { 0: from, 1: to } = RENAMED[holder] ?? [];
      if (from && to && from in node) node[to] = take(node, from);
      if (holder === 'install') node.distribution ??= node.supervisor === 'systemd' ? 'kubespray' : 'kubeadm';
      if (holder === 'action') upgradeAction(node);
      if (holder === 'steps' && (node.action as Line | null)?.kind === 'drop-temporary') {
        // Any restart ends the temporary settings that release 0.1.0 started a survivor with. Its timer stays.
        Object.assign(node.action as Line, { kind: 'restart' });
        const id = String(node.id);
        const wasSet = has('step-changing', id.replace('/settle/', '/start/'));
        if (isContinued && wasSet && !has('step-ended', id, 'done')) timers.push(timerOn(node.host));
      }
      if (holder === 'plan' && Array.isArray(node.followUps)) node.followUps.push(...timers);
      if (isRaw && node.type !== 'note') redactIn(node, redact);
    });
  }
};

function upgradeAction(action: Line): void {
  // Release 0.1.0 planned no rebuild with a raised revision, and what was approved is what runs.
  if (action.kind === 'force-copy') action.isBehind ??= false;
  if (action.kind !== 'issue-certificates' || typeof action.authority !== 'string') return;
  const certFile = take(action, 'authority') as string;
  const signer = { host: action.host, certFile, keyFile: certFile.replace(/\.pem$/, '-key.pem') };
  if (Array.isArray(action.requests)) action.requests = action.requests.map((one: Line) => ({ ...one, signer }));
}

function timerOn(host: unknown): Line {
  const text = `Release 0.1.0 left a timer on ${String(host)}, which restarts etcd once, about 15 minutes after that release started it. Stop the timer if it is still there.`;
  return { host, text, command: "systemctl stop 'requorum-settle-*.timer'", urgent: false };
}

function redactIn(node: Line, redact: (text: string) => string): void {
  if (Array.isArray(node.log)) node.log = redact(node.log.join('\n')).split('\n').filter(Boolean);
  for (const key of QUOTES_HOSTS) if (typeof node[key] === 'string') node[key] = redact(node[key]);
}

function take(node: Line, key: string): unknown {
  const value = node[key];
  delete node[key];
  return value;
}

/** Calls `change` for each object, the inner ones first, with the name of the field that holds it or its list. */
function visit(value: unknown, holder: string, change: (node: Line, holder: string) => void): void {
  if (typeof value !== 'object' || value === null || USER_KEYED.has(holder)) return;
  if (Array.isArray(value)) return value.forEach((item) => visit(item, holder, change));
  for (const key in value) visit((value as Line)[key], key, change);
  change(value as Line, holder);
}
