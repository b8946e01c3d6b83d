import type { ReactNode } from 'react';
import type { Finding } from '../../shared/model';
import { countOf } from '../../shared/words';
import { Code } from '../components/Code';
import { Disclosure } from '../components/Disclosure';
import { ShowMoreList } from '../components/ShowMoreList';
import { Status } from '../components/Status';
import { severityIndicators } from '../components/indicators';
import { Facts } from '../components/layout';
import { Age } from '../components/time';

/** The root cause comes first, and is the only one that starts open. */
export function Findings({ findings, openFirst }: { findings: Finding[]; openFirst?: boolean }): ReactNode {
  return (
    <ShowMoreList items={findings} limit={30} className="card divided rows">
      {(finding, index) => (
        <li key={`${index} ${finding.id}`}>
          <Disclosure
            className="finding"
            open={openFirst && index === 0}
            summary={
              <>
                <span className="finding-summary grow">{finding.summary}</span>{' '}
                <Status indicator={severityIndicators[finding.severity]} />
              </>
            }
          >
            <FindingDetails finding={finding} />
          </Disclosure>
        </li>
      )}
    </ShowMoreList>
  );
}

function FindingDetails({ finding: { id, evidence, repair, commands, symptoms } }: { finding: Finding }): ReactNode {
  const seen = (
    <ShowMoreList items={evidence} limit={6} className="evidence divided">
      {({ host, text, observedAt }, index) => (
        <li key={index} className="small">
          {host && !text.startsWith(`${host} `) && <strong className="clip">{host}</strong>}{' '}
          <span className="grow lines">{text}</span>{' '}
          <span className="muted fixed">{observedAt && <Age of={observedAt} />}</span>
        </li>
      )}
    </ShowMoreList>
  );
  const explained = (
    <Disclosure className="bare" summary={`${countOf(symptoms.length, 'symptom')} with this cause`}>
      <ShowMoreList items={symptoms} limit={10} className="stack tight">
        {(symptom, index) => (
          <li key={index}>
            <Disclosure className="bare" summary={<span>{symptom.summary}</span>}>
              <FindingDetails finding={symptom} />
            </Disclosure>
          </li>
        )}
      </ShowMoreList>
    </Disclosure>
  );
  return (
    <Facts
      rows={[
        ['Evidence', evidence.length > 0 && seen],
        ['Repair', repair],
        ['Investigate', commands.length > 0 && <Code lines={commands} />],
        ['Explains', symptoms.length > 0 && explained],
        ['Finding', <code key="id">{id}</code>],
      ]}
    />
  );
}
