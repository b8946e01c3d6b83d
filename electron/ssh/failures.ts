import type { UnreachableCause } from '../../shared/model';
import { formatDuration } from '../../shared/words';
import { UnreachableError, type Route } from './types';

export function unreachable(host: string, cause: UnreachableCause, message: string, advice: string): UnreachableError {
  return new UnreachableError(host, { cause, message, advice });
}

/** The end of what a host or a program said, made fit to stand in a sentence. */
export function lastLines(output: string): string {
  const text = output.trim().split('\n').slice(-2).join(' ');
  return text
    .replace(/[\p{Cc}\s]+/gu, ' ')
    .slice(-300)
    .trim()
    .replace(/\.$/, '');
}

function place({ name, hostname, port, jump }: Route): string {
  return `${name} (${name === hostname ? '' : `${hostname}, `}port ${port}${jump ? `, from ${jump.name}` : ''})`;
}

export function noAnswer(route: Route, waitedMs: number): UnreachableError {
  const message = `${place(route)} did not answer within ${formatDuration(waitedMs)}.`;
  const advice =
    'Check its power, your VPN and any firewall. On a slow network, set ConnectTimeout in your SSH config.';
  return unreachable(route.name, 'no-answer', message, advice);
}

/** `reason` is an error code of this machine, or what a bastion said about its own attempt. */
export function networkFailure(route: Route, reason: string): UnreachableError {
  const fail = (cause: UnreachableCause, message: string, advice: string): UnreachableError =>
    unreachable(route.name, cause, message, advice);
  if (/ECONNREFUSED|connection refused/i.test(reason)) {
    return fail('refused', `${place(route)} refused the connection.`, 'Check that sshd runs there, on that port.');
  }
  if (/ENOTFOUND|EAI_|not known|name resolution|no address/i.test(reason)) {
    const message = `The name ${route.hostname} is unknown${route.jump ? ` to ${route.jump.name}` : ''}.`;
    return fail('name-unknown', message, 'Check your VPN and DNS, or give the host its IP address.');
  }
  if (route.jump && !/no route|unreachable|timed out/i.test(reason)) {
    const message = `The bastion ${route.jump.name} did not forward the connection to ${route.name}: ${lastLines(reason)}.`;
    return fail('bastion', message, "Check AllowTcpForwarding and PermitOpen in the bastion's sshd_config.");
  }
  const message = `There is no route to ${place(route)}: ${lastLines(reason)}.`;
  return fail('no-route', message, 'Check its power, its address and your VPN.');
}

export function bastionFailure(route: Route, { host, failure }: UnreachableError): UnreachableError {
  const message = `${route.name} is behind the bastion ${host}, which cannot be used. ${failure.message}`;
  return unreachable(route.name, 'bastion', message, failure.advice);
}

export function loginDenied(route: Route, detail: string): UnreachableError {
  const message = `${route.name} denied the login of ${route.user}. ${detail}`;
  const advice = 'Check the user (-u) and the key (--private-key), or load the key into your SSH agent.';
  return unreachable(route.name, 'login-denied', message, advice);
}

export function loginStalled(route: Route): UnreachableError {
  const message = `${place(route)} accepted the connection, but did not finish the login.`;
  return unreachable(route.name, 'no-answer', message, 'Check at its console whether it is out of memory or disk.');
}

export function loginBroken(route: Route, reason: string): UnreachableError {
  const message = `The connection to ${place(route)} ended before the login: ${lastLines(reason)}.`;
  const advice = 'Check that this is its SSH port. After failed logins, sshd turns an address away for a while.';
  return unreachable(route.name, 'connection-lost', message, advice);
}

export function connectionLost(host: string): UnreachableError {
  const advice = 'Check the host and your network, then try again. A command that had started there runs to its end.';
  return unreachable(host, 'connection-lost', `The connection to ${host} was lost.`, advice);
}
