import type { ManifestFacts } from '../../shared/model/facts';
import { sh, type Script } from '../host/script';

/** The kubelet reads every file in the folder whose name does not start with a dot, whatever its ending. */
export function printManifests(folder: string): Script {
  return sh`
    for file in ${folder}/*; do
      [ -f "$file" ] || continue
      pod=$(awk '
        /^[^ #]/ { within = /^[^ a-z#]*metadata:/; depth = 0; next }
        within && !depth && /^ +[^ #]/ { depth = match($0, /[^ ]/) }
        within && $1 == "name:" && match($0, /[^ ]/) == depth { gsub(/[^a-z0-9.-]/, "", $2); print $2; exit }' "$file")
      [ -z "$pod" ] || printf '%s %s %s\\n' "$pod" "$(cksum <"$file" | tr ' ' -)" "$file"
    done`;
}

export function parseManifests(output: string): ManifestFacts[] {
  return [...output.matchAll(/^(\S+) (\S*) (\/.+)$/gm)].map(([, pod = '', checksum = '', path = '']) => ({
    path,
    pod,
    checksum,
  }));
}
