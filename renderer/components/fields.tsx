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

function Field({
  label,
  hint,
  beside,
  control,
}: FieldProps & { control: (link: { id: string; 'aria-describedby'?: string }) => ReactNode }): ReactNode {
  const id = useId();
  return (
    <div className="field stack tight">
      <label htmlFor={id}>{label}</label>
      <div className="row">
        {control({ id, 'aria-describedby': hint ? `${id}-hint` : undefined })}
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
    <Field
      label={label}
      hint={hint}
      beside={beside}
      control={(link) => (
        <input className="input" {...verbatim} {...link} {...input} onChange={(e) => onChange(e.target.value)} />
      )}
    />
  );
}

export function LinesField({ value, onChange, rows = 3, ...field }: TextProps & { rows?: number }): ReactNode {
  return (
    <Field
      {...field}
      control={(link) => (
        <textarea
          className="input mono"
          {...{ ...verbatim, ...link, rows, value }}
          onChange={(event) => onChange(event.target.value)}
        />
      )}
    />
  );
}

/** The entries of a `LinesField`. */
export function linesOf(text: string): string[] {
  return text.split('\n').flatMap((line) => line.trim() || []);
}

export function SelectField({
  value,
  onChange,
  options,
  ...field
}: TextProps & { options: { value: string; label: string }[] }): ReactNode {
  return (
    <Field
      {...field}
      control={(link) => (
        <select className="input" {...link} value={value} onChange={(event) => onChange(event.target.value)}>
          {options.map((option) => (
            <option key={option.value} value={option.value}>
              {option.label}
            </option>
          ))}
        </select>
      )}
    />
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
    <label className="checkbox">
      <input type="checkbox" checked={checked} onChange={(event) => onChange(event.target.checked)} />
      <span>{children}</span>
    </label>
  );
}

interface OptionProps {
  /** Options with one `group` exclude each other. Without one, the option is a tick box. */
  group?: string;
  checked: boolean;
  onChange: (checked: boolean) => void;
  title: ReactNode;
  detail?: ReactNode;
  recommended?: boolean;
  disabled?: boolean;
}

/** An answer, as a row that is easy to hit. */
export function Option({ group, checked, onChange, title, detail, recommended, disabled }: OptionProps): ReactNode {
  return (
    <label className="option">
      <input
        type={group ? 'radio' : 'checkbox'}
        name={group}
        disabled={disabled}
        checked={checked}
        onChange={(event) => onChange(event.target.checked)}
      />
      <span className="option-text grow">
        <span className="option-title">{title}</span>{' '}
        <span className="option-detail muted small">
          {detail && <span>{detail}</span>} {recommended && <strong>Recommended</strong>}
        </span>
      </span>
    </label>
  );
}
