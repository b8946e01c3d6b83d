import type { Launch } from '../api/launch';
import { isDrillUp, startDrill, stopDrill } from '../drill';

/** Shows the wizard on a broken practice cluster, which goes when the wizard does. */
export async function withDrill(scenario: string, show: (launch: Launch) => Promise<void>): Promise<void> {
  const wasUp = isDrillUp();
  const giveUp = () => void Promise.resolve(wasUp || stopDrill()).finally(() => process.exit(1));
  const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'];
  for (const signal of signals) process.on(signal, giveUp);
  const connect = await startDrill(scenario, (text) => console.error(`${text}...`)).finally(() => {
    for (const signal of signals) process.off(signal, giveUp);
  });
  try {
    await show({ connect, drill: scenario });
  } finally {
    await stopDrill();
    console.error('The drill is down.');
  }
}
