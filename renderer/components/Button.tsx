import { LoaderCircle, type LucideIcon } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';

interface Props extends ComponentProps<'button'> {
  variant?: 'primary' | 'danger' | 'plain' | 'quiet' | 'link';
  icon?: LucideIcon;
  /** Shows that the last press is being served, and ignores more. The button keeps the focus. */
  busy?: boolean;
}

export function Button({ variant = 'plain', icon: Icon, busy, onClick, children, ...rest }: Props): ReactNode {
  return (
    <button
      type="button"
      className={`button ${variant}`}
      aria-disabled={busy || undefined}
      onClick={busy ? (event) => event.preventDefault() : onClick}
      {...rest}
    >
      {busy ? <LoaderCircle className="spin" /> : Icon && <Icon />}
      {children && <span className="clip">{children}</span>}
    </button>
  );
}

export function IconButton({ label, ...rest }: Props & { label: string; icon: LucideIcon }): ReactNode {
  return <Button className="button quiet square" aria-label={label} title={label} {...rest} />;
}
