import { Search } from 'lucide-react';
import { useId, type ComponentProps, type ReactNode } from 'react';

type InputProps = Omit<ComponentProps<'input'>, 'onChange'>;
const verbatim = { spellCheck: false, autoComplete: 'off', autoCapitalize: 'off' };

interface FieldProps {
  label: ReactNode;
  hint?: ReactNode;
  /** A control beside the input, such as a button that fills it. */
  beside?: ReactNode;
}

/** What ties a control to its label and its hint. */
type Link = { id: string; 'aria-describedby'?: string };

function Field({ label, hint, beside, children }: FieldProps & { children: (link: Link) => ReactNode }): ReactNode {
  const id = useId();
  return (
    <div className="field stack tight">
      <label htmlFor={id}>{label}</label>
      <div className="row">
        {children({ id, 'aria-describedby': hint ? `${id}-hint` : undefined })}
        {beside}
      </div>
      {hint && (
        <p id={`${id}-hint`} className="muted small">
          {hint}
        </p>
      )}
    </div>
  );
}

interface TextProps extends FieldProps {
  value: string;
  onChange: (value: string) => void;
}

export function TextField({ label, hint, beside, onChange, ...input }: TextProps & InputProps): ReactNode {
  return (
    <Field {...{ label, hint, beside }}>
      {(link) => (
        <input className="input" {...verbatim} {...link} {...input} onChange={(e) => onChange(e.target.value)} />
      )}
    </Field>
  );
}

export function LinesField({ value, onChange, rows = 3, ...field }: TextProps & { rows?: number }): ReactNode {
  return (
    <Field {...field}>
      {(link) => (
        <textarea
          className="input mono"
          {...{ ...verbatim, ...link, rows, value }}
          onChange={(event) => onChange(event.target.value)}
        />
      )}
    </Field>
  );
}

/** The entries of a `LinesField`. */
export function linesOf(text: string): string[] {
  return text.split('\n').flatMap((line) => line.trim() || []);
}

export function SelectField({ value, onChange, children, ...field }: TextProps & { children: ReactNode }): ReactNode {
  return (
    <Field {...field}>
      {(link) => (
        <select className="input" {...link} value={value} onChange={(event) => onChange(event.target.value)}>
          {children}
        </select>
      )}
    </Field>
  );
}

export function SearchField({ label, onChange, ...input }: InputProps & TextProps & { label: string }): ReactNode {
  return (
    <div className="search grow">
      <Search />
      <input
        type="search"
        className="input"
        aria-label={label}
        placeholder={label}
        {...verbatim}
        {...input}
        onChange={(event) => onChange(event.target.value)}
      />
    </div>
  );
}

interface CheckProps {
  checked: boolean;
  onChange: (checked: boolean) => void;
  children: ReactNode;
}

export function Checkbox({ checked, onChange, children }: CheckProps): ReactNode {
  return (
    <label className="checkbox row">
      <input type="checkbox" checked={checked} onChange={(event) => onChange(event.target.checked)} />
      <span>{children}</span>
    </label>
  );
}

interface OptionProps extends Omit<CheckProps, 'children'> {
  /** Options with one `group` exclude each other. Without one, the option is a tick box. */
  group?: string;
  title: ReactNode;
  detail?: ReactNode;
  recommended?: boolean;
  disabled?: boolean;
}

/** An answer, as a row that is easy to hit. */
export function Option({ group, checked, onChange, title, detail, recommended, disabled }: OptionProps): ReactNode {
  return (
    <label className="option row">
      <input
        type={group ? 'radio' : 'checkbox'}
        name={group}
        disabled={disabled}
        checked={checked}
        onChange={(event) => onChange(event.target.checked)}
      />
      <span className="grow">
        <span className="option-title">{title}</span>{' '}
        <span className="option-detail muted small">
          {detail && <span>{detail}</span>} {recommended && <strong>Recommended</strong>}
        </span>
      </span>
    </label>
  );
}
