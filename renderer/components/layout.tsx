import { useId, type ReactNode } from 'react';

export function Section(props: { title: string; beside?: ReactNode; children: ReactNode }): ReactNode {
  const { title, beside, children } = props;
  const id = useId();
  return (
    <section className="section stack" aria-labelledby={id}>
      <div className="row wrap">
        <h2 id={id} className="grow">
          {title}
        </h2>
        {beside}
      </div>
      {children}
    </section>
  );
}

/** Named values. A row whose value is missing is left out. */
export function Facts({ rows }: { rows: [name: string, value: ReactNode][] }): ReactNode {
  return (
    <dl className="facts">
      {rows.map(
        ([name, value], index) =>
          (value || value === 0) && (
            <div key={index}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

export function Table({ label, head, children }: { label: string; head: string[]; children: ReactNode }): ReactNode {
  return (
    <div className="card table" role="group" aria-label={label} tabIndex={0}>
      <table>
        <thead>
          <tr>
            {head.map((name) => (
              <th key={name} scope="col">
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}

export function Empty({ children }: { children: ReactNode }): ReactNode {
  return <p className="empty muted">{children}</p>;
}

export function Progress({ label, value }: { label: string; value: number }): ReactNode {
  return <progress className="progress" aria-label={label} value={value} />;
}
