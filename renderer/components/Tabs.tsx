import type { ReactNode } from 'react';
import { Tabs as AriaTabs, Tab, TabList, TabPanel } from 'react-aria-components';

interface Props {
  label: string;
  tabs: { name: string; count?: number; content: ReactNode }[];
  /** Leave both out to let the tabs remember the choice. */
  selected?: string;
  onSelect?: (name: string) => void;
  beside?: ReactNode;
}

export function Tabs({ label, tabs, selected, onSelect, beside }: Props): ReactNode {
  return (
    <AriaTabs className="tabs" selectedKey={selected} onSelectionChange={(key) => onSelect?.(String(key))}>
      <div className="tab-bar row wrap">
        <TabList aria-label={label} className="tab-list">
          {tabs.map(({ name, count }) => (
            <Tab key={name} id={name} className="tab">
              {name} {!!count && <span className="tab-count">{count.toLocaleString('en-US')}</span>}
            </Tab>
          ))}
        </TabList>
        {beside}
      </div>
      {tabs.map(({ name, content }) => (
        <TabPanel key={name} id={name} className="tab-panel stack">
          {content}
        </TabPanel>
      ))}
    </AriaTabs>
  );
}
