import type { EtcdService } from '../../shared/model';
import { folderOf } from '../../shared/paths';
import { lines, sh, type Script } from '../host';
import type { Supervisor } from './supervisor';

export function holdFile(unit: string): string {
  return `/etc/systemd/system/${unit}.d/requorum-hold.conf`;
}

export function systemd({ unit, unitFile, binary }: Extract<EtcdService, { supervisor: 'systemd' }>): Supervisor {
  const hold = holdFile(unit);
  const mainPid = sh`"$(systemctl show -p MainPID ${unit} | cut -d= -f2)"`;

  // `systemctl stop` alone hangs for 90 s on a leader whose peers lost power. etcd is made to survive a kill.
  const stop = (graceSeconds: number): Script => sh`
    timeout ${graceSeconds} systemctl stop ${unit} || { systemctl kill -s KILL ${unit} || true; systemctl stop ${unit}; }`;
  const release = sh`rm -f ${hold}; rmdir ${folderOf(hold)} 2>/dev/null || true`;
  const reload = sh`systemctl daemon-reload`;
  // A reload keeps systemd from answering for some tenths of a second, so it waits until the member has joined.
  const reloadSoon = sh`{ sleep 1; ${reload}; } >/dev/null 2>&1 9>&- &`;
  const launch = sh`systemctl reset-failed ${unit} 2>/dev/null || true; systemctl start --no-block ${unit}`;

  return {
    isRunning: sh`[ ${mainPid} != 0 ]`,
    pids: sh`echo ${mainPid} | sed /^0$/d`,
    isHeld: sh`[ -e ${hold} ]`,
    // The drop-in objects to its own existence, so removing it lifts the hold even before systemd reloads.
    hold: (graceSeconds) => sh`
      mkdir -p ${folderOf(hold)}
      printf '%s\\n' '# Requorum keeps etcd stopped during a recovery.' '[Unit]' ${`ConditionPathExists=!${hold}`} >${hold}
      sync ${hold} ${folderOf(hold)}
      if systemctl cat ${unit} >/dev/null 2>&1; then
        ${stop(graceSeconds)}
        ${reload} >/dev/null 2>&1 &
      fi`,
    release: lines([release, reload]),
    start: lines([release, launch, reloadSoon]),
    restart: (graceSeconds) => lines([stop(graceSeconds), launch]),
    reload,
    useTools: sh`PATH=${folderOf(binary)}:$PATH`,
    missingTools: sh`[ -x ${folderOf(binary)}/etcdctl ] || command -v etcdctl >/dev/null || echo etcdctl`,
    version: sh`${binary} --version`,
    service: {
      files: sh`${unitFile} /etc/systemd/system/${unit}.d/*.conf \\
        $(systemctl show -p EnvironmentFiles ${unit} | sed -n 's|^EnvironmentFiles=\\(/etc/[^ ]*\\).*|\\1|p')`,
      definition: unitFile,
      holdFile: hold,
      // systemd reads a unit that is new to it when it is first used. One that it remembers needs a reload.
      enable: sh`
        systemctl enable -q --no-reload ${unit}
        [ "$(systemctl show -p LoadState,NeedDaemonReload ${unit} | grep -cE '=(loaded|no)$')" = 2 ] || ${reload}`,
      disable: sh`systemctl disable -q ${unit} 2>/dev/null || true`,
    },
    logTail: (count) => sh`timeout 3 journalctl -q -u ${unit} -n ${count} -o cat --no-pager`,
  };
}
