import { quote } from 'shlex';
import type { Evidence, Observation } from '../model/assessment';
import type { Use } from '../queries/certificates/uses';
import { dateInWords } from '../queries/certificates/words';
import { evidence } from './rule';

const SHOWN_LINES = 40;

/** One line for each certificate, or for its CA where that is what runs out. */
export function datesOf(observation: Observation, uses: readonly Use[]): Evidence[] {
  const lines = new Map(
    uses.map(({ host, certificate, ca, caValidity, validity, now }) => {
      const blamesCa = ca && (caValidity === 'invalid' || validity === 'valid');
      const text = dateInWords(blamesCa ? ca : certificate, now);
      return [host + text, { host, text }];
    }),
  );
  const shown = [...lines.values()].slice(0, SHOWN_LINES).map(({ host, text }) => evidence(observation, host, text));
  const more = lines.size - shown.length;
  return more > 0 ? [...shown, evidence(observation, null, `The list of certificates has ${more} more.`)] : shown;
}

export function inspectCommand({ host, certificate, ca }: Use): string {
  return `openssl x509 -noout -subject -issuer -dates -in ${quote((ca ?? certificate).path)}  # on ${host}`;
}
