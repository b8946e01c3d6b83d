const TRUE = String.raw`(?:"(?:true|t|1)"|'(?:true|t|1)'|(?:true|t|1)\b)`;
/** The flag, or its environment variable, with any value that Go reads as true. */
const FLAG = String.raw`(["']?)(?:--?force-new-cluster(?:=${TRUE})?(?![\w=-])|ETCD_FORCE_NEW_CLUSTER\s*=\s*${TRUE})\1`;
const COMMENT = /^\s*[#;]/;

export function hasForceFlag(text: string): boolean {
  return withoutForceFlag(text) !== text;
}

/** Takes the flag out of an environment file, a unit or a manifest, and leaves all else as it was. */
export function withoutForceFlag(text: string): string {
  const alone = new RegExp(String.raw`^\s*(?:- |export |Environment=)?\s*${FLAG}\s*(?:#.*)?$`, 'i');
  const among = new RegExp(String.raw`${FLAG},?`, 'gi');
  const kept: string[] = [];
  for (const line of text.split(/(?<=\n)/)) {
    if (COMMENT.test(line)) kept.push(line);
    else if (!alone.test(line.trimEnd())) kept.push(line.replace(among, ''));
    // The line before must not go on into the one that follows.
    else if (/\\\r?\n$/.test(kept.at(-1) ?? '')) kept.push((kept.pop() ?? '').replace(/\s*\\(\r?\n)$/, '$1'));
  }
  return kept.join('');
}
