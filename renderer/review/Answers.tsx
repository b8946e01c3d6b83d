import { useId, type ReactNode } from 'react';
import type { Choices } from '../../shared/model';
import { choiceBlocks } from '../../shared/report/plan';
import { Button } from '../components/Button';
import { Section } from '../components/layout';
import { spans } from '../report/Blocks';
import { show } from '../state/actions';

/** In the words that the report will use. */
export function Answers({ choices }: { choices: Choices }): ReactNode {
  const id = useId();
  const answers = choiceBlocks(choices).flatMap((block) => (block.type === 'list' ? block.items : []));
  if (answers.length === 0) return null;
  return (
    <Section title="Your answers">
      <ul className="card divided">
        {answers.map((text, index) => (
          <li key={index} className="answer row">
            <p id={`${id}-${index}`} className="grow">
              {spans(text)}
            </p>
            <Button variant="link" aria-describedby={`${id}-${index}`} onClick={() => show({ screen: 'choose' })}>
              Change
            </Button>
          </li>
        ))}
      </ul>
    </Section>
  );
}
