import type { ClusterWideFacts } from '../model';
import { clusterResource, compareConfigurations, type Difference } from './compare';
import { PLAIN_FILE, type Configuration } from './configuration';
import { withDefaults } from './defaults';
import { conceal, isShowable } from './secrets';

export function clusterWideFacts(configuration: Configuration): ClusterWideFacts {
  const fields = [...(clusterResource(configuration).sections.get('ClusterConfiguration')?.fields ?? [])];
  const shown = new Map(fields.filter(([path, { value }]) => isShowable(path, value)));
  const defaults = withDefaults('ClusterConfiguration', shown);
  // A stand-in would never equal a default, and a default is no secret.
  return fields.map(([path, field]) => [
    path,
    shown.has(path) || field.value === defaults.get(path)?.value ? field : { ...field, value: conceal(field.value) },
  ]);
}

export function compareClusterWide(left: ClusterWideFacts, right: ClusterWideFacts, hostNames: string[]): Difference[] {
  return compareConfigurations(configurationOf(left), configurationOf(right), { hostNames }).differences;
}

function configurationOf(facts: ClusterWideFacts): Configuration {
  const kind = 'ClusterConfiguration' as const;
  const sections = new Map([[kind, { prefix: kind, fields: new Map(facts), isStated: true }]]);
  return {
    origin: kind,
    resources: [{ kind: PLAIN_FILE, name: '', sections, uncompared: new Map() }],
    skipped: [],
    certSans: [],
  };
}
