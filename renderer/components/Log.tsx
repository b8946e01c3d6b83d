import { useLayoutEffect, useMemo, useSyncExternalStore, type ReactNode } from 'react';
import { clock } from '../../shared/report/wording';
import { CopyButton } from './Code';
import { Empty } from './layout';
import { LogScan, type LogLine, type LogSource } from './log-scan';
import { VirtualList } from './VirtualList';

/** `entries` may grow in place. */
export function useLogScan(entries: readonly LogSource[], search: string): LogScan {
  const scan = useMemo(() => new LogScan(entries, search), [entries, search]);
  useSyncExternalStore(scan.subscribe, scan.position);
  useLayoutEffect(() => scan.catchUp(), [scan, entries.length]);
  return scan;
}

interface Props {
  label: string;
  scan: LogScan;
  search?: string;
  maxRows?: number;
}

export function Log({ label, scan, search = '', maxRows }: Props): ReactNode {
  if (scan.lines.length === 0) {
    const nothing = search ? 'No line matches.' : 'Nothing has been logged.';
    return <Empty>{scan.done ? nothing : 'Searching…'}</Empty>;
  }
  return (
    <div className="log mono">
      <VirtualList key={search} label={label} items={scan.lines} rowHeight={20} maxRows={maxRows} follow={!search}>
        {(line) => <Line line={line} search={search} />}
      </VirtualList>
      <CopyButton label="Copy these lines" text={() => scan.lines.map((line) => line.text).join('\n')} />
    </div>
  );
}

function Line({ line: { entry, text, opens }, search }: { line: LogLine; search: string }): ReactNode {
  const at = search ? text.toLowerCase().indexOf(search.toLowerCase()) : -1;
  return (
    <>
      {entry.at && (
        <>
          <span className="log-time">{opens && clock(entry.at)}</span>
          <span className="log-host clip">{opens && entry.host}</span>
          <span className="log-prompt">{opens && entry.kind === 'command' && '$'}</span>
        </>
      )}
      <span className={`log-${entry.kind ?? 'output'}`}>
        {at < 0 ? (
          text
        ) : (
          <>
            {text.slice(0, at)}
            <mark>{text.slice(at, at + search.length)}</mark>
            {text.slice(at + search.length)}
          </>
        )}
      </span>
    </>
  );
}
