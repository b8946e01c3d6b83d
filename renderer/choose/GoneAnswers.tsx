import { useState, type ReactNode } from 'react';
import type { Choices, Decision } from '../../shared/model';
import { Button } from '../components/Button';
import { Option, SearchField } from '../components/fields';
import { openDialog } from '../state/actions';
import { withGone } from '../state/answers';
import { choose } from '../state/planning';
import { useWizard } from '../state/store';
import { isInherited, isTakenOut } from './earlier-run';

const OFFERED = 4;

interface Props {
  decision: Extract<Decision, { kind: 'gone' }>;
  choices: Choices;
}

export function GoneAnswers({ decision, choices }: Props): ReactNode {
  const { host, replacements, recommended } = decision;
  const assessment = useWizard((state) => state.session.assessment);
  const leads = useWizard((state) => state.session.inventory?.hosts);
  const [search, setSearch] = useState('');
  const given = choices.gone.find((entry) => entry.host === host)?.replacement;
  const answer = given === undefined && isInherited(assessment, decision) ? recommended : given;
  const set = (replacement: string | null | undefined): void => choose(withGone(choices, host, replacement));
  const matching = replacements.filter((name) => name.toLowerCase().includes(search.toLowerCase()));
  const offered = new Set([...matching.slice(0, OFFERED), ...[recommended, answer].flatMap((name) => name ?? [])]);
  const group = `gone ${host}`;
  return (
    <>
      {replacements.length > OFFERED && (
        <div className="row">
          <SearchField
            label={`Search ${replacements.length} possible replacements`}
            value={search}
            onChange={setSearch}
          />
        </div>
      )}
      <div className="options across">
        {[...offered].map((name) => {
          const takenBy = choices.gone.find((entry) => entry.replacement === name && entry.host !== host)?.host;
          return (
            <Option
              key={name}
              group={group}
              title={name === host ? 'It was reinstalled' : `Replace it with ${name}`}
              detail={takenBy ? `Chosen for ${takenBy}` : leads?.find((lead) => lead.name === name)?.address}
              recommended={name === recommended}
              disabled={takenBy !== undefined}
              checked={answer === name}
              onChange={() => set(name)}
            />
          );
        })}
        <Option
          group={group}
          title="Remove it"
          detail="With no replacement"
          checked={answer === null}
          onChange={() => set(null)}
        />
      </div>
      <div className="decision-links row wrap small">
        <Button variant="link" onClick={() => openDialog({ kind: 'edit-host', name: null })}>
          Add another host…
        </Button>
        {given !== undefined && (
          <Button variant="link" onClick={() => set(undefined)}>
            {isTakenOut(assessment, decision) ? 'Take the answer back' : 'It is not gone'}
          </Button>
        )}
      </div>
    </>
  );
}
