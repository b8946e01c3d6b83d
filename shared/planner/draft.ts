import { asList, type Detection, type DetectionOf, type Rule, type RuleAbout } from '../diagnosis/rule';
import type { FindingId } from '../diagnosis/rules';
import type {
  Alarm,
  Assessment,
  Choices,
  Decision,
  EtcdCluster,
  Instance,
  Intent,
  MemberView,
  Plan,
  RestoreSource,
  Step,
} from '../model';
import type { UsedCertificate } from '../queries/certificates/in-use';

export type StepInput = Pick<Step, 'id' | 'host' | 'title' | 'why' | 'after' | 'action'> &
  Partial<Pick<Step, 'guards' | 'optional' | 'skip' | 'followUp' | 'undo' | 'diffs'>>;

/** Adds steps that wait for `after`, and returns the steps that whatever comes next must wait for. */
export type Phase = (draft: Draft, after: string[]) => string[];

const STRATEGIES: readonly Plan['strategy'][] = ['none', 'repair', 'rebuild', 'restore'];

/** A plan while it is being written. */
export class Draft {
  readonly plan: Plan = {
    id: '',
    strategy: 'none',
    title: 'Nothing to repair',
    steps: [],
    decisions: [],
    refusals: [],
    risks: [],
    losesData: false,
    sources: [],
    after: [],
    asideFolder: '',
    followUps: [],
  };
  /** One for each etcd cluster. */
  readonly recoveries: Recovery[] = [];
  /** The certificates that the plan renews. */
  readonly renewed: UsedCertificate[] = [];
  /** It cannot do all that an unfinished run meant to, so the record stays open. */
  leavesRecordOpen = false;
  /** The changes of members that it leaves to a later run. */
  readonly putOff: Pick<Intent, 'gone' | 'add'> = { gone: [], add: [] };
  private readonly acts: string[] = [];
  private readonly detections = new Map<Rule, Detection[]>();

  /**
   * The operator's, and what triage adds for an unfinished run. Members that retire count as `gone`, each with the host
   * that takes its place, which leaves in `add` only those that take nobody's.
   */
  readonly choices: Choices & Required<Pick<Choices, 'add' | 'retire'>>;

  constructor(
    readonly assessment: Assessment,
    readonly given: Choices,
  ) {
    const [add, retire] = [[...new Set(given.add)], [...new Set(given.retire)]];
    const retiring = retire.map((host) => ({ host, replacement: add.shift() ?? null }));
    this.choices = { ...given, gone: [...given.gone, ...retiring], add, retire };
  }

  /** What a rule finds, whether or not that was folded under a cause. Each rule runs once for a plan. */
  findingsOf<Subject>(rule: RuleAbout<FindingId, Subject>): DetectionOf<Subject>[] {
    if (!this.detections.has(rule)) this.detections.set(rule, asList(rule.find(this.assessment)));
    return this.detections.get(rule) as DetectionOf<Subject>[];
  }

  /** What the rule hands its repair, each once: in one etcd cluster, or in all. */
  subjectsOf<Subject>(rule: RuleAbout<FindingId, Subject>, cluster?: EtcdCluster): Subject[] {
    const findings = this.findingsOf(rule).filter((finding) => !cluster || finding.cluster === cluster.key);
    return [...new Set(findings.flatMap(({ subjects }) => subjects))];
  }

  /** Whether this host is to leave the cluster, or has left it. */
  readonly isGone = (name: string): boolean => this.choices.gone.some(({ host }) => host === name);

  get changesHosts(): boolean {
    return this.plan.steps.some(({ changes }) => changes);
  }

  /** Adds a step that changes a host. Like `check`, it returns the `after` list for a step that follows it. */
  change(step: StepInput): string[] {
    return this.add({ undo: 'There is nothing to put back.', ...step, changes: true });
  }

  /** Adds a step that leaves the cluster as it is. */
  check(step: StepInput): string[] {
    return this.add({ undo: 'It leaves the cluster as it is.', ...step, changes: false });
  }

  private add(step: StepInput & Pick<Step, 'undo' | 'changes'>): string[] {
    const defaults = { guards: [], optional: false, skip: null, followUp: null, commands: [], diffs: [] };
    // The first step locks and checks the hosts, so nothing may run beside it.
    const after = step.after.length > 0 ? step.after : this.plan.steps.slice(0, 1).map(({ id }) => id);
    this.plan.steps.push({ ...defaults, ...step, after: [...new Set(after)] });
    return [step.id];
  }

  /** Names something that the plan does: "replace n3 with n4". The most destructive acts make its title. */
  act(strategy: Plan['strategy'], words: string): void {
    const rank = STRATEGIES.indexOf(strategy) - STRATEGIES.indexOf(this.plan.strategy);
    if (rank < 0) return;
    if (rank > 0) this.acts.length = 0;
    addOnce(this.acts, words);
    const title = this.acts.length > 2 ? 'repair the cluster' : this.acts.join(', ');
    Object.assign(this.plan, { strategy, title: title.charAt(0).toUpperCase() + title.slice(1) });
  }

  /** The main and the events cluster share their hosts, so one answer serves both. */
  ask(decision: Decision): void {
    const twin = this.plan.decisions.find((known) => known.kind === decision.kind && known.flag === decision.flag);
    if (twin) twin.optional &&= decision.optional;
    else this.plan.decisions.push(decision);
  }

  /** Asks for the operator's word that `what` may be dropped. */
  loseData(what: string): void {
    this.plan.losesData = true;
    this.risk(what);
    this.ask({
      kind: 'accept-data-loss',
      question: 'Go on, although data that exists will be dropped?',
      advice: `${what} The old data is set aside on its host, not deleted.`,
      flag: '--accept-data-loss',
      answered: this.choices.acceptDataLoss === true,
    });
  }

  followUp(host: string | null, text: string, command: string | null = null, urgent = false): void {
    this.plan.followUps.push({ host, text, command, urgent });
  }

  /** A follow-up for a known problem that the run leaves in place, so that its outcome is partial at best. */
  leaveUndone(host: string | null, text: string, command: string | null = null): void {
    this.plan.incomplete = true;
    this.followUp(host, text, command);
  }

  refuse(reason: string): void {
    addOnce(this.plan.refusals, reason);
  }

  risk(text: string): void {
    addOnce(this.plan.risks, text);
  }
}

/** The phase that answers a finding, by repairing its subjects one after the other. */
export function repairEach<Subject>(
  rule: RuleAbout<FindingId, Subject>,
  repair: (draft: Draft, subject: Subject, after: string[]) => string[],
): Phase {
  return (draft, after) => draft.subjectsOf(rule).reduce((previous, one) => repair(draft, one, previous), after);
}

function addOnce(list: string[], item: string): void {
  if (!list.includes(item)) list.push(item);
}

/** A member on a host that answers, with its etcd installed. */
export type ReachableMember = MemberView & {
  instance: Instance;
  /** It may have stopped by the time that members are started, whatever its state is now. */
  mayBeDown?: boolean;
};

/** What is to be done with one etcd cluster. */
export interface Recovery {
  cluster: EtcdCluster;
  /** The prefix of its step ids. */
  path: string;
  /** `repair` keeps the cluster and its quorum. The others start again from one copy of the data. */
  strategy: 'repair' | 'rebuild' | 'restore';
  /** Members that stay, and whose data is usable. */
  intact: ReachableMember[];
  /** Members whose hosts stay, but whose data must be replaced. */
  emptied: ReachableMember[];
  /** Members that the operator declared gone. */
  gone: { member: MemberView; replacement: string | null }[];
  /** Those of `intact` that leave in good order, once all else is done. */
  retiring: { member: ReachableMember; replacement: string | null }[];
  /** Hosts that become members in addition to the others. */
  added: string[];
  /** Members that cannot be reached or cannot be helped, and that the plan leaves as they are. */
  untouched: MemberView[];
  /** The alarms that keep it from accepting writes, in the order in which they are lifted. */
  alarms: Alarm[];
  /** Set once a restore has its source. */
  restoring?: { on: ReachableMember; source: RestoreSource };
  /** Learners that never started. They have no data and no vote, so they go without a question. */
  abandoned: MemberView[];
  /** Hosts on the other side of a split, for which the kept side has no place. */
  outsiders: ReachableMember[];
  /** Filled in as the steps are planned. */
  result: RecoveryResult | null;
}

/** The members that stay, and that the plan drives. */
export function reachableIn({ intact, emptied }: Recovery): ReachableMember[] {
  return [...intact, ...emptied];
}

/** The members that are none at the end, whether they are dead or alive. */
export function leavingIn({ gone, retiring }: Recovery): Recovery['gone'] {
  return [...gone, ...retiring];
}

/** The hosts that become members, each with the member whose place it takes. */
export function arrivingIn(recovery: Recovery): { host: string; replaces: MemberView | null }[] {
  return [
    ...leavingIn(recovery).flatMap(({ member, replacement }) =>
      replacement ? { host: replacement, replaces: member } : [],
    ),
    ...recovery.added.map((host) => ({ host, replaces: null })),
  ];
}

interface RecoveryResult {
  /** The member that the cluster is asked through, and that others copy from. */
  anchor: Instance;
  /** After these steps the cluster accepts writes. */
  serving: string[];
  /** Every member that Requorum can reach and drives itself, at the end. */
  members: Instance[];
}
