import { ArrowRight, CircleCheck, CircleMinus, CirclePlus, Database, RefreshCw, RotateCw } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Assessment, Choices, Plan, PlannedMember } from '../../shared/model';
import { byName, CLUSTER_NAMES, nameOf } from '../../shared/report/wording';
import { countOf } from '../../shared/words';
import { Status, type Indicator } from '../components/Status';
import { memberIndicator } from '../components/indicators';
import { Section } from '../components/layout';

const fateIndicators: Record<PlannedMember['fate'], Indicator> = {
  kept: { label: 'Kept', tone: 'good', icon: CircleCheck },
  restarted: { label: 'Restarted', tone: 'good', icon: RotateCw },
  source: { label: 'Source of the data', tone: 'good', icon: Database },
  rejoined: { label: 'Rejoined', tone: 'accent', icon: RefreshCw },
  added: { label: 'Added', tone: 'accent', icon: CirclePlus },
};
const removed: Indicator = { label: 'Removed', tone: 'quiet', icon: CircleMinus };
const retired: Indicator = { ...removed, label: 'Retired' };

export function BeforeAndAfter(props: { assessment: Assessment; choices: Choices; plan: Plan }): ReactNode {
  const { assessment, choices, plan } = props;
  const { clusters } = assessment;
  return plan.after.map(({ cluster: key, members }) => {
    const cluster = clusters.find((each) => each.key === key);
    const before = byName(cluster?.members ?? []).map((member) => ({
      name: nameOf(member),
      indicator: memberIndicator(member, assessment),
    }));
    const after = members.map(({ host, name, fate }) => ({ name: host ?? name, indicator: fateIndicators[fate] }));
    const leaving = before.filter(({ name }) => !after.some((member) => member.name === name));
    const spare = Math.floor((members.length - 1) / 2);
    return (
      <Section key={key} title={clusters.length > 1 ? `Before and after: ${CLUSTER_NAMES[key]}` : 'Before and after'}>
        <div className="comparison">
          <Side
            title="Now"
            note={cluster && `${cluster.votersUp} of ${countOf(cluster.voters, 'voter')} up`}
            members={before}
          />
          <ArrowRight className="muted" />
          <Side
            title="After"
            note={`${countOf(members.length, 'voter')}, ${spare > 0 ? `can lose ${spare}` : 'cannot lose any'}`}
            members={[
              ...after,
              ...leaving.map(({ name }) => ({ name, indicator: choices.retire?.includes(name) ? retired : removed })),
            ]}
          />
        </div>
      </Section>
    );
  });
}

type Row = { name: string; indicator: Indicator };

function Side({ title, note, members }: { title: string; note?: string; members: Row[] }): ReactNode {
  return (
    <div className="card side">
      <div className="row">
        <h3 className="eyebrow grow">{title}</h3>
        <span className="muted small">{note}</span>
      </div>
      <ul>
        {members.map(({ name, indicator }, index) => (
          <li key={index} className="row">
            <strong className={[removed, retired].includes(indicator) ? 'clip grow removed' : 'clip grow'}>
              {name}
            </strong>{' '}
            <Status indicator={indicator} />
          </li>
        ))}
      </ul>
    </div>
  );
}
