import { useEffect, useRef, type ReactNode } from 'react';
import type { Problem } from '../../shared/errors';
import { ProblemCallout } from '../components/Callout';
import { Status, type Indicator } from '../components/Status';
import { useWizard } from '../state/store';

interface ScreenProps {
  title: ReactNode;
  /** The state of things, in a word, above the title. */
  verdict?: Indicator;
  lead?: ReactNode;
  /** The bar at the bottom. The primary button comes last. */
  actions?: ReactNode;
  /** The content takes the window's height and scrolls inside itself. */
  fill?: boolean;
  /** A problem that the content shows itself, with the ways on from it. */
  explains?: Problem | null;
  children?: ReactNode;
}

export function Screen({ title, verdict, lead, actions, fill, explains, children }: ScreenProps): ReactNode {
  const problem = useWizard((state) => state.linkProblem ?? state.problem);
  const heading = useRef<HTMLHeadingElement>(null);
  // A screen reader then announces each new screen, and Tab starts from its top.
  useEffect(() => {
    if (!document.querySelector('[role=dialog]')) heading.current?.focus({ preventScroll: true });
  }, []);
  useEffect(() => {
    if (problem) heading.current?.scrollIntoView({ block: 'end' });
  }, [problem]);
  return (
    <main className="screen">
      <div className="screen-scroll" tabIndex={0}>
        <div className={fill ? 'screen-body stack fill' : 'screen-body stack'}>
          <div className="screen-head stack" aria-live="polite">
            {verdict && <Status indicator={verdict} />}
            <h1 ref={heading} tabIndex={-1}>
              {title}
            </h1>
            {lead && <p className="lead">{lead}</p>}
          </div>
          {problem && problem.message !== explains?.message && <ProblemCallout problem={problem} />}
          {children}
        </div>
      </div>
      {actions && <div className="action-bar row">{actions}</div>}
    </main>
  );
}
