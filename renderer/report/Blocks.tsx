import { Fragment, type CSSProperties, type ReactNode } from 'react';
import { spansOf, type Bar, type Block, type Text, type Timeline } from '../../shared/report/document';
import { aroundDurations, countOf } from '../../shared/words';
import { Capped } from '../components/Capped';
import { Code } from '../components/Code';
import { Facts, Table } from '../components/layout';
import { toneOf } from '../components/looks';
import { Badge } from '../components/Status';

const ROWS_SHOWN = 80;

export function Spans({ text }: { text: Text }): ReactNode {
  return spansOf(text).map((span, index) => (
    <Fragment key={index}>
      {typeof span === 'string' ? (
        aroundDurations(span).map((piece, at) =>
          at % 2 ? (
            <span key={at} className="unbroken">
              {piece}
            </span>
          ) : (
            piece
          ),
        )
      ) : 'code' in span ? (
        <code>{span.code}</code>
      ) : (
        <Badge tone={toneOf(span)}>{span.status}</Badge>
      )}
    </Fragment>
  ));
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
      return (
        <p className={block.quiet ? 'lines muted small' : 'lines'}>
          <Spans text={block.text} />
        </p>
      );
    case 'list':
      return (
        <Capped items={block.items} limit={20} className="bullets">
          {(text, index) => (
            <li key={index}>
              <Spans text={text} />
            </li>
          )}
        </Capped>
      );
    case 'facts':
      return <Facts rows={block.facts.map(([name, text]) => [name, <Spans key={name} text={text} />])} />;
    case 'table':
      return (
        <>
          <Table label={label} head={block.columns}>
            {block.rows.slice(0, ROWS_SHOWN).map((cells, row) => (
              <tr key={row}>
                {cells.map((text, column) => (
                  <td key={column}>
                    <Spans text={text} />
                  </td>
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
        <div className="report-group stack" data-tone={block.tone ? toneOf({ tone: block.tone }) : undefined}>
          <p className="report-heading" role="heading" aria-level={level}>
            <Spans text={block.title} />
          </p>
          <Blocks blocks={block.blocks} level={level + 1} label={label} />
        </div>
      );
    case 'timeline':
      return <Chart timeline={block} />;
  }
}

function span({ from, to }: Bar): CSSProperties {
  return { left: `${from * 100}%`, width: `${(to - from) * 100}%` };
}

function Chart({ timeline: { ticks, outage, rows } }: { timeline: Timeline }): ReactNode {
  const band = outage && <i className="outage-band" style={span(outage)} />;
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
            <i className="timeline-bar" style={span(outage)} />
          </span>
        </p>
      )}
      <Capped items={rows} limit={ROWS_SHOWN}>
        {(row, index) => (
          <li key={index} className="timeline-row" data-tone={toneOf(row.result)}>
            <span className="clip" title={row.label}>
              {row.label}
            </span>
            <span className="timeline-track">
              {band}
              <i className="timeline-bar" style={span(row)} />
            </span>
            <span className={row.result.tone === 'good' ? 'muted' : 'toned'}>{row.result.status}</span>
            <span className="muted figure">{row.took}</span>
          </li>
        )}
      </Capped>
    </div>
  );
}
