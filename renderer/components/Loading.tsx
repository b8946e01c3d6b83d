import { LoaderCircle } from 'lucide-react';
import type { ReactNode } from 'react';
import { ProblemCallout } from './Callout';
import type { Loaded } from './useLoaded';

export function Loading({ children }: { children: ReactNode }): ReactNode {
  return (
    <p className="row muted" role="status">
      <LoaderCircle className="spin" />
      {children}
    </p>
  );
}

export function WhenLoaded<Value>(props: { loaded: Loaded<Value>; children: (value: Value) => ReactNode }): ReactNode {
  const { loaded, children } = props;
  switch (loaded.kind) {
    case 'loading':
      return <Loading>Loading…</Loading>;
    case 'failed':
      return <ProblemCallout problem={loaded.problem} />;
    case 'loaded':
      return children(loaded.value);
  }
}
