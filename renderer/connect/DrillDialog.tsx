import { useState, type ReactNode } from 'react';
import { api } from '../api';
import { Callout } from '../components/Callout';
import { Dialog } from '../components/Dialog';
import { WhenLoaded } from '../components/Loading';
import { Option } from '../components/fields';
import { useLoaded } from '../components/useLoaded';
import { closeDialog, startDrill } from '../state/actions';

export function DrillDialog(): ReactNode {
  const catalog = useLoaded(api.drills);
  const [picked, setPicked] = useState<string>();
  const offered = catalog.value && !catalog.value.unavailable ? catalog.value.scenarios : [];
  const scenario = picked ?? offered[0]?.name;
  return (
    <Dialog
      title="Start a drill"
      wide
      onClose={closeDialog}
      action={{ label: 'Start the drill', disabled: !scenario, run: () => scenario && startDrill(scenario) }}
    >
      <p>A drill builds real hosts on this machine and breaks them. They are removed when you close Requorum.</p>
      <WhenLoaded loaded={catalog}>
        {({ unavailable }) =>
          unavailable ? (
            <Callout tone="warn" title={unavailable.message}>
              {unavailable.advice}
            </Callout>
          ) : (
            <div role="radiogroup" aria-label="Incident" className="options">
              {offered.map(({ name, summary }) => (
                <Option
                  key={name}
                  group="scenario"
                  title={name}
                  detail={summary}
                  checked={name === scenario}
                  onChange={() => setPicked(name)}
                />
              ))}
            </div>
          )
        }
      </WhenLoaded>
    </Dialog>
  );
}
