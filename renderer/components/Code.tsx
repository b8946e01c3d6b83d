import { Check, Copy } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { FileDiff } from '../../shared/model';
import { IconButton } from './Button';

export function CopyButton({ text, label = 'Copy' }: { text: () => string; label?: string }): ReactNode {
  const [copied, setCopied] = useState(false);
  return (
    <IconButton
      label={copied ? 'Copied' : label}
      icon={copied ? Check : Copy}
      onClick={() => void navigator.clipboard.writeText(text()).then(() => setCopied(true))}
      onBlur={() => setCopied(false)}
    />
  );
}

export function Code({ lines }: { lines: readonly string[] }): ReactNode {
  const text = lines.join('\n');
  return (
    <div className="code">
      <pre>{text}</pre>
      <CopyButton text={() => text} />
    </div>
  );
}

export function Diff({ diff, host }: { diff: FileDiff; host: string | null }): ReactNode {
  return (
    <figure className="diff mono">
      <figcaption>{host ? `${host}:${diff.path}` : diff.path}</figcaption>
      {diff.lines.map((line, index) => (
        <div key={index} data-tone={line.startsWith('+') ? 'good' : 'bad'}>
          <span className="toned">{line[0]}</span>
          <span>{line.slice(1)}</span>
        </div>
      ))}
    </figure>
  );
}
