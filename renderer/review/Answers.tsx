import { useId, type ReactNode } from 'react';
import type { Choices } from '../../shared/model/choices';
import type { Text } from '../../shared/report/document';
import { choiceBlocks } from '../../shared/report/plan';
import { Button } from '../components/Button';
import { Section } from '../components/layout';
import { Spans } from '../report/Blocks';
import { show } from '../state/actions';

/** In the words that the report will use. */
export function Answers({ choices }: { choices: Choices }): ReactNode {
  const answers = choiceBlocks(choices).flatMap((block) => (block.type === 'list' ? block.items : []));
  if (answers.length === 0) return null;
  return (
    <Section title="Your answers">
      <ul className="card divided">
        {answers.map((text, index) => (
          <Answer key={index} text={text} />
        ))}
      </ul>
    </Section>
  );
}

function Answer({ text }: { text: Text }): ReactNode {
  const id = useId();
  return (
    <li className="answer row">
      <p id={id} className="grow">
        <Spans text={text} />
      </p>
      <Button variant="link" aria-describedby={id} onClick={() => show({ screen: 'choose' })}>
        Change
      </Button>
    </li>
  );
}
