import { Crown } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Assessment, EtcdCluster, MemberState } from '../../shared/model';
import { byName, nameOf } from '../../shared/report/wording';
import { memberIndicator } from '../components/indicators';

/** In these, a member can talk to others that are up. */
const UP_STATES: MemberState[] = ['serving', 'running', 'alive-to-peers'];
const WIDTH = 272;
const LABEL_CHARACTERS = 14;

function placeOf(index: number, count: number): { x: number; y: number } {
  if (count <= 2) return { x: WIDTH / 2 + (count === 1 ? 0 : (index - 0.5) * 140), y: 76 };
  const angle = (2 * Math.PI * index) / count;
  const [middle, height] = count === 3 ? [94, 54] : [count % 2 ? 84 : 80, 44];
  return { x: WIDTH / 2 - 86 * Math.sin(angle), y: middle - height * Math.cos(angle) };
}

/** Hosts of one cluster tend to differ at the end of their first label. */
function shorten(name: string): string {
  if (name.length <= LABEL_CHARACTERS) return name;
  const label = /^\d/.test(name) ? name : (name.split('.')[0] ?? name);
  return label.length <= LABEL_CHARACTERS ? label : `…${label.slice(1 - LABEL_CHARACTERS)}`;
}

/** The members and the links between them, at a glance. The list beside it says the same in words. */
export function Ring({ cluster, assessment }: { cluster: EtcdCluster; assessment: Assessment | null }): ReactNode {
  const { members, brokenLinks } = cluster;
  const placed = byName(members).map((member, index) => ({
    name: nameOf(member),
    indicator: memberIndicator(member, assessment),
    up: UP_STATES.includes(member.state),
    leads: member.isLeader,
    ...placeOf(index, members.length),
  }));
  const pairs = placed.flatMap((a, index) => placed.slice(index + 1).map((b) => [a, b] as const));
  return (
    <svg className="ring" viewBox={`0 0 ${WIDTH} 162`} aria-hidden>
      {pairs.map(([a, b], index) => {
        const ends = [a.name, b.name];
        const broken = brokenLinks.some(({ from, to }) => ends.includes(from) && ends.includes(to));
        return (
          <g key={index} data-link={broken ? 'broken' : a.up && b.up ? 'up' : 'down'}>
            <line x1={a.x} y1={a.y} x2={b.x} y2={b.y} />
            {broken && <path d={`M${(a.x + b.x) / 2 - 4} ${(a.y + b.y) / 2 - 4}l8 8m0 -8l-8 8`} />}
          </g>
        );
      })}
      {placed.map(({ name, indicator, up, leads, x, y }, index) => (
        <g key={index} transform={`translate(${x} ${y})`} data-tone={indicator.tone}>
          <circle className="ring-node" r={17} strokeDasharray={up ? undefined : '3 3'} />
          <indicator.icon className="toned" x={-8} y={-8} size={16} />
          {leads && (
            <g transform="translate(15 -13)" data-tone="accent">
              <circle className="ring-leader" r={9} />
              <Crown className="ring-crown" x={-5.5} y={-5.5} size={11} strokeWidth={2.5} />
            </g>
          )}
          <text y={y < 75 ? -25 : 33}>{shorten(name)}</text>
        </g>
      ))}
    </svg>
  );
}
