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
  const { value, problem } = props.loaded;
  if (problem) return <ProblemCallout problem={problem} />;
  return value === undefined ? <Loading>Loading…</Loading> : props.children(value);
}
