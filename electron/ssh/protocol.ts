/**
 * The host's side of a root shell, and the encoding of what is sent to it.
 *
 *   request   TOKEN MODE LENGTH INPUT \n SCRIPT TOKEN   and in mode `stream`: (LENGTH \n BYTES)... 0 \n
 *   response  TOKEN SESSION \n STDOUT TOKEN STDERR \n STATUS (' spent') TOKEN
 *
 * Everything travels on standard input and output, since a terminal has no separate standard error.
 */

export const READY = 'requorum:ready';
export const PASSWORD_PROMPT = 'requorum:password';

const PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/opt/bin';

// On a terminal, bash's `read` takes more than one line, so `cat` turns the terminal into a pipe.
const AS_ROOT =
  'serve() { echo "$0:ready"; read -r loop && eval "$loop"; }; ' +
  'if test -t 0; then stty raw -echo -iexten; cat | serve; else serve; fi';

const AS_USER =
  `exec 2>&1; export LC_ALL=C PATH="$PATH:${PATH}"; test -t 0 && stty -echo; ` +
  'test "$(id -u)" = 0 && exec /bin/sh -c "$1" "$0"; exec sudo -H -S -p "$0:password" /bin/sh -c "$1" "$0"';

/** The only command line. It has no backslash, newline or `!`, so that fish and csh read it as sh does. */
export const LOGIN_COMMAND = `exec /bin/sh -c '${AS_USER}' requorum '${AS_ROOT}'`;

// Kills session $1: all that a script started. Tools like `timeout` leave its process group, but not its session.
// Everything is stopped first, or a shell would see its child die and go on to its next command.
const END_SESSION = `leader=$1 groups=-$1
[ "$leader" -gt 1 ] || exit
kill -s STOP -- $groups
for file in /proc/[0-9]*/stat; do
  read -r fields <"$file" || continue
  set -- \${fields##*) }
  [ "$4" != "$leader" ] || groups="$groups -$3"
done
kill -s STOP -- $groups
kill -s KILL -- $groups`;

// Serves one request, in a session of its own, where no hang-up reaches it.
// - The script ends with the token, so half of one never starts. `read` would take it a byte at a time.
// - The second `cat` takes the output once the connection is gone, so the script gets no SIGPIPE.
// - When a stream breaks off, the script is killed while its input is still held open.
// - A stream that was not read to its end spends the shell: what is left must never be taken for a request.
const SERVE_ONE = String.raw`feed() {
  printf %b "$input"
  [ "$mode" = stream ] || return 0
  while read -r length; do
    [ "$length" != 0 ] || { kill -s USR1 $$; return 0; }
    head -c "$length" || return 0
  done
  setsid /bin/sh -c "$(printf %b '${encode(END_SESSION)}')" sh $$
}
read -r token mode length input && script=$(head -c "$length") || exit 1
case $script in *"$token") ;; *) exit 1 ;; esac
spent=; [ "$mode" = inline ] || { spent=' spent'; trap spent= USR1; }
echo "$token$$"
exec 3>&1
errors=$({
  {
    feed 2>/dev/null | (eval "unset token mode length script input spent; $script") 3>&-
    printf '\n%s' $? >&2
  } | { cat || cat >/dev/null; } >&3 2>/dev/null
} 2>&1)
printf %s "$token$errors$spent$token"
[ -z "$spent" ]`;

/** One line of printable ASCII, which `printf %b` turns back into the same bytes. */
export function encode(data: string | Uint8Array): string {
  const octal = (character: string): string => `\\0${character.charCodeAt(0).toString(8).padStart(3, '0')}`;
  return Buffer.from(data)
    .toString('latin1')
    .replace(/[^ -~]|[\\']|^ | $/g, octal);
}

/** `input` is null where it follows as a stream. */
export function request(token: string, script: string, input: string | Uint8Array | null): string {
  const body = `${script}\n#${token}`;
  return `${token} ${input === null ? 'stream' : 'inline'} ${Buffer.byteLength(body)} ${encode(input ?? '')}\n${body}`;
}

/**
 * Sent once, after READY. Of the environment, only root's PATH is passed on: etcd, kubeadm, tar and most other tools
 * take settings from it, and /etc/environment or a profile may hold any.
 */
export const SERVE_LOOP =
  `exec 2>/dev/null; cd /; umask 022; HOME=~root PATH="${PATH}:$PATH"; serve=$(printf %b '${encode(SERVE_ONE)}'); ` +
  `for tool in env setsid cat head; do command -v $tool >/dev/null || { echo "$tool is not installed"; exit; }; done; ` +
  `exec env -i LC_ALL=C HOME="$HOME" PATH="$PATH" /bin/sh -c 'while setsid /bin/sh -c "$1" sh; do :; done' sh "$serve"\n`;

export function endSessionScript(session: number): string {
  return `set -- ${session}\n${END_SESSION}`;
}
