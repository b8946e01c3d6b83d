import { useMemo, type ReactNode } from 'react';
import { clock } from '../../shared/report/wording';
import { CopyButton } from './Code';
import { VirtualList } from './VirtualList';
import { Empty } from './layout';
import { LogSearch, type LogLine, type LogSource } from './log-search';

/** `entries` may grow in place. */
export function useLogSearch(entries: readonly LogSource[], search: string): LogSearch {
  return useMemo(() => new LogSearch(entries, search), [entries, search]).catchUp();
}

export function Log({ label, log, maxRows }: { label: string; log: LogSearch; maxRows?: number }): ReactNode {
  const { lines, search } = log;
  if (lines.length === 0) return <Empty>{search ? 'No line matches.' : 'Nothing has been logged.'}</Empty>;
  return (
    <div className="log mono">
      <VirtualList key={search} label={label} items={lines} rowHeight={20} maxRows={maxRows} follow={!search}>
        {(line) => <Line line={line} search={search} />}
      </VirtualList>
      <CopyButton label="Copy these lines" text={() => lines.map((line) => line.text).join('\n')} />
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
