import { quote } from 'shlex';
import type { UsedCertificate } from '../queries/certificates/in-use';
import { dateInWords } from '../queries/certificates/words';
import type { Sign } from './rule';

const SHOWN_LINES = 40;

/** One line for each certificate, or for its CA where that is what runs out. */
export function datesOf(uses: readonly UsedCertificate[]): Sign[] {
  const lines = new Map(
    uses.map(({ host, certificate, ca, caValidity, validity, now }) => {
      const blamesCa = ca && (caValidity === 'invalid' || validity === 'valid');
      const text = dateInWords(blamesCa ? ca : certificate, now);
      return [host + text, { host, text }];
    }),
  );
  const shown = [...lines.values()].slice(0, SHOWN_LINES);
  const more = lines.size - shown.length;
  return more > 0 ? [...shown, { host: null, text: `The list of certificates has ${more} more.` }] : shown;
}

export function inspectCommand({ host, certificate, ca }: UsedCertificate): string {
  return `openssl x509 -noout -subject -issuer -dates -in ${quote((ca ?? certificate).path)}  # on ${host}`;
}
