// Plays one incident in a network namespace of its own, and prints the result.
import { Lab } from '../../electron/drill/lab';
import requireIsolation from '../support/require-isolation';
import { play } from './play';

const { incident, name, bundle, folder } = JSON.parse(process.argv[2]);

requireIsolation();
void Lab.start(name, { skipSync: true }, async (lab) => {
  await lab.link();
  const result = await play(incident, lab, bundle, folder);
  process.stdout.write(JSON.stringify(result), () => process.exit());
});
