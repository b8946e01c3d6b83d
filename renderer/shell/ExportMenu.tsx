import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { MenuButton } from '../components/MenuButton';
import { save } from '../state/actions';

const formats = [
  ['html', 'HTML'],
  ['pdf', 'PDF'],
  ['md', 'Markdown'],
  ['json', 'JSON'],
] as const;

interface Props {
  label: string;
  primary?: boolean;
  of: { document: 'report'; run: string } | { document: 'diagnosis' };
}

export function ExportMenu({ label, primary, of }: Props): ReactNode {
  const items = formats.map(([format, name]) => ({ label: name, run: () => save({ ...of, format }) }));
  return <MenuButton label={label} icon={Download} variant={primary ? 'primary' : 'plain'} items={items} />;
}
