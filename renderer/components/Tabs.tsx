import { useState, type ReactNode } from 'react';
import { Tabs as AriaTabs, Tab, TabList, TabPanel } from 'react-aria-components';
import { figure } from '../../shared/report/wording';

interface Props {
  label: string;
  tabs: { name: string; count?: number; content: ReactNode }[];
  beside?: ReactNode;
}

export function Tabs({ label, tabs, beside }: Props): ReactNode {
  const [selected, select] = useState(tabs[0]?.name);
  return (
    <AriaTabs className="tabs" selectedKey={selected} onSelectionChange={(key) => select(String(key))}>
      <div className="tab-bar row wrap">
        <TabList aria-label={label} className="tab-list">
          {tabs.map(({ name, count }) => (
            <Tab key={name} id={name} className="tab">
              {name} {!!count && <span className="tab-count">{figure(count)}</span>}
            </Tab>
          ))}
        </TabList>
        {beside}
      </div>
      {/* Given all the panels, React Aria would style the one that is left once more before removing it. */}
      <TabPanel key={selected} id={selected} className="tab-panel stack">
        {tabs.find(({ name }) => name === selected)?.content}
      </TabPanel>
    </AriaTabs>
  );
}
