import * as z from 'zod';
import { connectOptionsSchema } from '../../shared/model';

/** What the command line asked the wizard to open on. `drill` names the scenario, if that is a practice cluster. */
const launchSchema = z.object({ connect: connectOptionsSchema, drill: z.string().optional() });
export type Launch = z.infer<typeof launchSchema>;

/** The command hands it to the app here, not in arguments, which Chromium would read and `ps` would show. */
export function launchEnvironment(launch: Launch | null): Record<string, string> {
  return launch ? { REQUORUM_LAUNCH: JSON.stringify(launch) } : {};
}

/** Also removes it, so that no program that the app starts inherits it. */
export function takeLaunch(): Launch | null {
  const text = process.env.REQUORUM_LAUNCH;
  delete process.env.REQUORUM_LAUNCH;
  return text ? launchSchema.parse(JSON.parse(text)) : null;
}
