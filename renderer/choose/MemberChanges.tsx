import type { ReactNode } from 'react';
import type { Assessment, Choices } from '../../shared/model';
import { hostsOf } from '../../shared/queries/etcd';
import { byName } from '../../shared/report/wording';
import { Button } from '../components/Button';
import { ShowMoreList } from '../components/ShowMoreList';
import { Option } from '../components/fields';
import { openDialog } from '../state/actions';
import { choose } from '../state/planning';
import { yetToAdd } from './earlier-run';

export const MEMBER_CHANGES_ADVICE = 'New members join first, and a retiring one leaves last. To swap a host, do both.';

function toggled(hosts: string[], host: string, isOn: boolean): string[] {
  return isOn ? [...hosts, host] : hosts.filter((other) => other !== host);
}

/** Members that come and go by choice, and not because one has failed. */
export function MemberChanges({ assessment, choices }: { assessment: Assessment; choices: Choices }): ReactNode {
  const inherited = yetToAdd(assessment);
  const { add = inherited, retire = [], gone } = choices;
  const spares = assessment.states.filter(({ state }) => state === 'spare').map(({ name }) => name);
  const members = byName(assessment.clusters[0]?.members ?? []);
  const live = hostsOf(members.filter(({ state }) => ['serving', 'running', 'stopped'].includes(state)));
  const addressOf = (host: string) => assessment.inventory.hosts.find(({ name }) => name === host)?.address;
  const addable = [...new Set([...spares, ...inherited, ...add])];
  // An empty list overrules the earlier run. Without one, it is no answer at all.
  const setAdd = (hosts: string[]): void => choose({ add: hosts.length + inherited.length > 0 ? hosts : undefined });
  const setRetire = (hosts: string[]): void => choose({ retire: hosts.length > 0 ? hosts : undefined });
  return (
    <>
      <div className="stack tight" role="group" aria-label="Hosts to add">
        <p className="eyebrow">Spare hosts</p>
        {addable.length === 0 && <p className="muted small">No spare host answers.</p>}
        <ShowMoreList items={addable} limit={9} className="options member-options">
          {(host) => {
            const takenBy = gone.find(({ replacement }) => replacement === host)?.host;
            return (
              <li key={host}>
                <Option
                  title={`Add ${host}`}
                  detail={takenBy ? `Chosen for ${takenBy}` : addressOf(host)}
                  disabled={takenBy !== undefined && !add.includes(host)}
                  checked={add.includes(host)}
                  onChange={(isOn) => setAdd(toggled(add, host, isOn))}
                />
              </li>
            );
          }}
        </ShowMoreList>
        <div className="row small">
          <Button variant="link" onClick={() => openDialog({ kind: 'edit-host', name: null })}>
            Add a new host…
          </Button>
        </div>
      </div>
      <div className="stack tight" role="group" aria-label="Members to retire">
        <p className="eyebrow">Members</p>
        {live.length === 0 && <p className="muted small">No member can retire now.</p>}
        <div className="options member-options">
          {[...new Set([...live, ...retire])].map((host) => (
            <Option
              key={host}
              title={`Retire ${host}`}
              detail={addressOf(host)}
              checked={retire.includes(host)}
              onChange={(isOn) => setRetire(toggled(retire, host, isOn))}
            />
          ))}
        </div>
      </div>
    </>
  );
}
