/** Secrets that show by their shape. Each pattern takes linear time, and none matches a command that a step runs. */

export const SECRET = '[secret]';

const KEY_MARK = '[A-Z ]{0,20}PRIVATE KEY-----';
const NAMED = '(?:password|passwd|passphrase|secret|token|certificate-?key|key-data)';
/** Quoted, to its end or the line's, or else a word. A variable of the shell is no secret. */
const VALUE = String.raw`(?!["']?[$\[])(?:"(?:[^"\\\n]|\\.)+"?|'[^'\n]+'?|[^\s"']+)`;

/** A match is replaced, except for its first group. */
const ANYWHERE = [
  new RegExp(String.raw`()-----BEGIN ${KEY_MARK}[^]*?(?:-----END ${KEY_MARK}|$)`, 'g'),
  // A key that has lost its first line: its last line, and its full ones.
  new RegExp(String.raw`()(?<![\w+/=])[\w+/=]{0,76}\s?-----END ${KEY_MARK}`, 'g'),
  /()(?<!\S)(?=[^\sA-Z]{0,63}[A-Z])[A-Za-z\d+/]{64}(?!\S)/g,
  // PEM in base64, as in a kubeconfig, and a JSON web token.
  /()(?<![\w-])(?:LS0tLS1CRUdJTi|eyJ[\w-]{8,}\.)[\w+/=.-]*/g,
  // kubeadm's bootstrap token.
  /()(?<![\w./-])(?=[a-z.]{0,22}\d)[a-z\d]{6}\.[a-z\d]{16}(?![\w/-]|\.\w)/g,
  /(certificate[ -]key:?\s{1,9})[\da-f]{16,}/gi,
  /(:\/\/)[^\s/"']+(?=@)/g,
  /(\b(?:Bearer|Authorization: Basic) )[\w+/=.~-]{8,}/g,
  // The token of a restore is made from the run's id, and its command shows it.
  new RegExp(String.raw`(${NAMED}(?:_\w{1,40})?=(?<!--initial-cluster-token=))${VALUE}`, 'gi'),
  new RegExp(String.raw`(--[a-z-]{0,20}${NAMED} |${NAMED}": ?|^[ -]{0,20}[a-z-]{0,20}${NAMED}: )${VALUE}`, 'gim'),
  // Go names a value that it cannot parse, and often repeats it in the reason.
  /(\binvalid (?:boolean )?value )"(?:[^"\\\n]|\\.)*"?/g,
  /(\[secret\] for (?:flag )?[\w-]+: )(?!parse error|\[secret\]).+/g,
  /()'[^'\n]*'(?= is not a valid flag)/g,
];

const QUOTED_BODY = /(\b(?:request|response|result) )"(?!\$)(?:[^"\\]|\\.?)*"?/g;

/** What follows these in a log's message is a value, a request or a response, in no form that tells where it ends. */
const BODY_FOLLOWS = new RegExp(
  [
    String.raw`environment variable [^\s=]{1,200}=|found invalid env |discovery (?:URL|proxy) ?=`,
    String.raw`request content =|(?:Request|Response) Body|\bFLAG: `,
    String.raw`\b(?:value|password|Val):(?=\\?")|, token is |\btoken(?::| (?=\(|\S{1,200} is already))|&Container\{|\bEnv:\[`,
  ].join('|'),
);

export function maskSecrets(text: string): string {
  return ANYWHERE.reduce((clean, pattern) => clean.replace(pattern, `$1${SECRET}`), text);
}

/** For one line, which may be a log's message, and so may quote anything. */
export function withoutBody(whole: string): string {
  const message = whole.replace(QUOTED_BODY, `$1${SECRET}`);
  const found = BODY_FOLLOWS.exec(message);
  return found ? message.slice(0, found.index + found[0].length) + SECRET : message;
}
