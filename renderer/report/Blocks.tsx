import type { CSSProperties, ReactNode } from 'react';
import { spansOf, type Bar, type Block, type Text, type Timeline } from '../../shared/report/document';
import { aroundDurations, countOf } from '../../shared/words';
import { Code } from '../components/Code';
import { Bullets, ShowMoreList } from '../components/ShowMoreList';
import { Badge } from '../components/Status';
import { Facts, Table } from '../components/layout';

const ROWS_SHOWN = 80;

export function spans(text: Text): ReactNode {
  return spansOf(text).map((span, index) => {
    if (typeof span === 'string')
      return aroundDurations(span).map((piece, at) => (at % 2 ? unbroken(piece, at) : piece));
    if ('code' in span) return <code key={index}>{span.code}</code>;
    return (
      <Badge key={index} tone={span.tone}>
        {span.status}
      </Badge>
    );
  });
}

function unbroken(text: string, key: number): ReactNode {
  return (
    <span key={key} className="unbroken">
      {text}
    </span>
  );
}

interface Props {
  blocks: Block[];
  /** Of the headings among them. */
  level: number;
  label: string;
}

export function Blocks({ blocks, level, label }: Props): ReactNode {
  return (
    <>
      {blocks.slice(0, ROWS_SHOWN).map((block, index) => (
        <OneBlock key={index} block={block} level={level} label={label} />
      ))}
      <Rest of={blocks} />
    </>
  );
}

function Rest({ of }: { of: unknown[] }): ReactNode {
  const hidden = of.length - ROWS_SHOWN;
  return hidden > 0 && <p className="muted small">Exports hold {countOf(hidden, 'more entry', 'more entries')}.</p>;
}

function OneBlock({ block, level, label }: Omit<Props, 'blocks'> & { block: Block }): ReactNode {
  switch (block.type) {
    case 'paragraph':
      return <p className={block.quiet ? 'lines muted small' : 'lines'}>{spans(block.text)}</p>;
    case 'list':
      return <Bullets items={block.items.map(spans)} limit={20} />;
    case 'facts':
      return <Facts rows={block.facts.map(([name, text]) => [name, spans(text)])} />;
    case 'table':
      return (
        <>
          <Table label={label} head={block.columns}>
            {block.rows.slice(0, ROWS_SHOWN).map((cells, row) => (
              <tr key={row}>
                {cells.map((text, column) => (
                  <td key={column}>{spans(text)}</td>
                ))}
              </tr>
            ))}
          </Table>
          <Rest of={block.rows} />
        </>
      );
    case 'code':
      return <Code lines={block.lines} />;
    case 'transcript':
      return <Code lines={block.lines.map(({ text }) => text)} />;
    case 'group':
      return (
        <div className="report-group stack" data-tone={block.tone}>
          <p className="report-heading" role="heading" aria-level={level}>
            {spans(block.title)}
          </p>
          <Blocks blocks={block.blocks} level={level + 1} label={label} />
        </div>
      );
    case 'timeline':
      return <Chart timeline={block} />;
  }
}

function placed({ from, to }: Bar): CSSProperties {
  return { left: `${from * 100}%`, width: `${(to - from) * 100}%` };
}

function Chart({ timeline: { ticks, outage, rows } }: { timeline: Timeline }): ReactNode {
  const band = outage && <i className="outage-band" style={placed(outage)} />;
  return (
    <div className="card timeline small">
      <div className="timeline-row muted" aria-hidden>
        <span />
        <span className="timeline-axis figure">
          {ticks.map((tick, index) => (
            <span key={index}>{tick}</span>
          ))}
        </span>
      </div>
      {outage && (
        <p className="timeline-row" data-tone="bad">
          <strong className="toned clip">{outage.label}</strong>
          <span className="timeline-track">
            {band}
            <i className="timeline-bar" style={placed(outage)} />
          </span>
        </p>
      )}
      <ShowMoreList items={rows} limit={ROWS_SHOWN}>
        {(row, index) => (
          <li key={index} className="timeline-row" data-tone={row.result.tone}>
            <span className="clip" title={row.label}>
              {row.label}
            </span>
            <span className="timeline-track">
              {band}
              <i className="timeline-bar" style={placed(row)} />
            </span>
            <span className={row.result.tone === 'good' ? 'muted' : 'toned'}>{row.result.status}</span>
            <span className="muted figure">{row.took}</span>
          </li>
        )}
      </ShowMoreList>
    </div>
  );
}
