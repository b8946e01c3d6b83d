import type { Launch } from '../api/launch';
import { stopDrill } from '../drill';
import { startDrillInTerminal } from './drill';

/** Shows the wizard on a broken practice cluster, which goes when the wizard does. */
export async function withDrill(scenario: string, show: (launch: Launch) => Promise<void>): Promise<void> {
  const connect = await startDrillInTerminal(scenario);
  try {
    await show({ connect, drill: scenario });
  } finally {
    await stopDrill();
    console.error('The drill is down.');
  }
}
