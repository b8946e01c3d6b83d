import { ChevronRight } from 'lucide-react';
import { useState, type ReactNode } from 'react';

interface Props {
  summary: ReactNode;
  /** Beside a summary that is a plain title: how things stand inside. */
  hint?: string;
  /** Open unless the operator closed it. A change of this value takes over again: a step that fails opens itself. */
  open?: boolean;
  className?: string;
  children: ReactNode;
}

/** Its content exists only while it is open, so that long lists of them stay cheap. */
export function Disclosure({ summary, hint, open = false, className = '', children }: Props): ReactNode {
  const [toggled, setToggled] = useState({ against: open, isOpen: open });
  if (toggled.against !== open) setToggled({ against: open, isOpen: open });
  const { isOpen } = toggled;
  return (
    <div className={`disclosure ${className}`}>
      <button
        type="button"
        className="row"
        aria-expanded={isOpen}
        onClick={() => setToggled({ against: open, isOpen: !isOpen })}
      >
        <ChevronRight className="chevron" />
        {hint ? <span className="fixed">{summary}</span> : summary}{' '}
        {hint && <span className="muted small clip">{hint}</span>}
      </button>
      {isOpen && <div className="disclosed stack">{children}</div>}
    </div>
  );
}
