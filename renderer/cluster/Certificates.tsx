import { CircleCheck, CircleX, Clock } from 'lucide-react';
import { useMemo, useState, type ReactNode } from 'react';
import type { CertificateFacts, HostFacts } from '../../shared/model';
import { formatDuration } from '../../shared/words';
import { Status, type Indicator } from '../components/Status';
import { VirtualList } from '../components/VirtualList';
import { SearchField } from '../components/fields';
import { Empty } from '../components/layout';

const SOON_MS = 30 * 86_400_000;

function validity({ notBefore, notAfter }: CertificateFacts, seenAt: string): Indicator {
  const left = Date.parse(notAfter) - Date.parse(seenAt);
  if (left < 0) return { label: `Expired ${formatDuration(left)} ago`, tone: 'bad', icon: CircleX };
  if (Date.parse(notBefore) > Date.parse(seenAt)) return { label: 'Not valid yet', tone: 'bad', icon: Clock };
  const label = `${formatDuration(left)} left`;
  return left < SOON_MS ? { label, tone: 'warn', icon: Clock } : { label, tone: 'good', icon: CircleCheck };
}

/** The first to expire comes first. */
export function Certificates({ hosts }: { hosts: HostFacts[] }): ReactNode {
  const [search, setSearch] = useState('');
  const all = useMemo(
    () =>
      hosts
        .flatMap((host) => host.certificates.map((certificate) => ({ host, certificate })))
        .sort((a, b) => a.certificate.notAfter.localeCompare(b.certificate.notAfter)),
    [hosts],
  );
  if (all.length === 0) return <Empty>No certificates were seen.</Empty>;
  const found = all.filter(({ host, certificate: { path, subject, names } }) =>
    `${host.name}:${path} ${subject} ${names.join(' ')}`.toLowerCase().includes(search.toLowerCase()),
  );
  return (
    <>
      <div className="row">
        <SearchField label="Search certificates" value={search} onChange={setSearch} />
      </div>
      {found.length === 0 ? (
        <Empty>No certificate matches.</Empty>
      ) : (
        <VirtualList label="Certificates" className="card rows" items={found} rowHeight={56} maxRows={7}>
          {({ host, certificate }) => {
            const { path, subject, issuer, names, isCa, notAfter } = certificate;
            const detail = [isCa && 'Authority', subject, names.join(', ')].filter(Boolean).join(' · ');
            return (
              <div className="list-row" title={`${path}\n${detail}\nIssued by ${issuer}`}>
                <div className="grow">
                  <p className="clip">
                    <strong>{host.name}</strong> <code>{path}</code>
                  </p>
                  <p className="muted small clip">{detail}</p>
                </div>
                <div className="trailing">
                  <Status indicator={validity(certificate, host.observedAt)} />
                  <p className="muted small figure">{notAfter.slice(0, 10)}</p>
                </div>
              </div>
            );
          }}
        </VirtualList>
      )}
    </>
  );
}
