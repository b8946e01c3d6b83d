import { RequorumError } from '../../shared/errors';
import type { ConnectOptions } from '../../shared/model';
import { installMachinePackages } from './images';
import { Lab, type LabOptions } from './lab';
import { requireLinuxRoot, type Progress } from './machine';
import type { Scenario } from './scenario';
import { SCENARIOS } from './scenarios';

export { whyNoDrills } from './machine';
export { connectFlags } from './scenario';

const scenarios = new Map<string, Scenario>(Object.entries(SCENARIOS));

/** An operator has one drill at a time. Test runs, which share the machine, each set a name of their own. */
function labName(): string {
  return `${process.env.DRILL_PREFIX ?? 'operator'}-drill`;
}

export function listScenarios(): { name: string; description: string }[] {
  return [...scenarios].map(([name, { description }]) => ({ name, description }));
}

export function isDrillUp(): boolean {
  return Lab.names().includes(labName());
}

/** Builds and breaks a cluster that this machine can reach, until `stopDrill`. To cancel, throw from `progress`. */
export async function startDrill(name: string, progress: Progress, options: LabOptions = {}): Promise<ConnectOptions> {
  const scenario = scenarios.get(name);
  if (!scenario) {
    throw new RequorumError('input', `There is no drill named "${name}".`, 'See "requorum drill list" for the names.');
  }
  requireLinuxRoot();
  await installMachinePackages(progress);
  return Lab.start(labName(), options, async (lab) => {
    await lab.link();
    const { connect } = await scenario.start(lab, progress);
    progress('Finishing');
    return connect;
  });
}

/** Says whether there was a drill to take down. */
export async function stopDrill(): Promise<boolean> {
  requireLinuxRoot();
  if (!isDrillUp()) return false;
  await Lab.remove(labName());
  return true;
}
