import { useEffect, useState, type ReactNode } from 'react';
import { dateTime } from '../../shared/report/wording';
import { formatDuration } from '../../shared/words';

/** The present, renewed each second. */
function useNow(): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  return now;
}

export function Age({ of }: { of: string }): ReactNode {
  const age = useNow() - Date.parse(of);
  return (
    <time className="figure" dateTime={of} title={dateTime(of)}>
      {age < 10_000 ? 'just now' : `${formatDuration(age)} ago`}
    </time>
  );
}

export function Stopwatch({ since }: { since: string }): ReactNode {
  const seconds = Math.max(0, Math.floor((useNow() - Date.parse(since)) / 1000));
  return <span className="figure">{`${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')}`}</span>;
}
