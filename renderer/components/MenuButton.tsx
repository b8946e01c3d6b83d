import { Check, ChevronDown, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button, Menu, MenuItem, MenuTrigger, Popover } from 'react-aria-components';

interface Props {
  label: string;
  icon: LucideIcon;
  variant: 'primary' | 'plain' | 'icon';
  items: { label: string; run: () => void }[];
  /** The label of the item that is in force, in a menu of alternatives. */
  current?: string;
}

export function MenuButton({ label, icon: Icon, variant, items, current }: Props): ReactNode {
  const iconOnly = variant === 'icon';
  return (
    <MenuTrigger>
      <Button className={iconOnly ? 'button quiet square' : `button ${variant}`} aria-label={label}>
        <Icon />
        {!iconOnly && label}
        {!iconOnly && <ChevronDown />}
      </Button>
      <Popover className="popover" placement="bottom end">
        <Menu selectionMode={current ? 'single' : 'none'} selectedKeys={current ? [current] : []}>
          {items.map((item) => (
            <MenuItem key={item.label} id={item.label} textValue={item.label} className="menu-item" onAction={item.run}>
              {item.label}
              {item.label === current && <Check />}
            </MenuItem>
          ))}
        </Menu>
      </Popover>
    </MenuTrigger>
  );
}
