import type { ReactNode } from 'react';
import { Tabs as AriaTabs, Tab, TabList, TabPanel } from 'react-aria-components';
import { figure } from '../../shared/report/wording';

interface Props {
  label: string;
  tabs: { name: string; count?: number; content: ReactNode }[];
  beside?: ReactNode;
}

export function Tabs({ label, tabs, beside }: Props): ReactNode {
  return (
    <AriaTabs className="tabs stack">
      <div className="tab-bar row wrap">
        <TabList aria-label={label} className="tab-list">
          {tabs.map(({ name, count }) => (
            <Tab key={name} id={name} className="tab">
              {name} {!!count && <span className="tab-count muted figure">{figure(count)}</span>}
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
