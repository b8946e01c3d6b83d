import { isIpAddress } from '../../../shared/addresses';
import { certificateLabel } from '../../../shared/planner/new-members';
import { layoutOf } from '../../supervisors';
import { holdFile } from '../../supervisors/systemd';
import { lines, run, sh } from '../../host/script';
import { linesOf } from '../../host/sections';
import { FileKeeper } from '../file-keeper';
import type { Executor } from '../work';

export const installService: Executor<'install-service'> = ({ donor, member }, scope) => {
  const { install, host } = member;
  if (install.layout !== 'systemd') throw new Error('Only a systemd service is installed this way.');
  const layout = layoutOf(member);
  const files = new FileKeeper(scope, host);
  const label = certificateLabel(donor);
  const changes = { ...member.settings, 'initial-cluster-state': 'existing', 'force-new-cluster': null };
  const enable = sh`systemctl enable -q --no-reload ${install.unit}`;
  const own = Object.entries(member.settings).filter(([setting, value]) => donor.settings[setting] !== value);
  const rename = (text: string): string =>
    text
      .replaceAll(`/admin-${label}.pem`, () => `/admin-${host}.pem`)
      .replaceAll(`/admin-${label}-key.pem`, () => `/admin-${host}-key.pem`);
  // The events cluster is installed at the same time, and must not write the same file.
  const wrapper = member.cluster === 'main' ? [install.binary.replace(/[^/]+$/, 'etcdctl.sh')] : [];
  return {
    commands: [layout.hold(1), enable],
    diffs: [
      { path: install.unitFile, lines: [`+# All of it as on ${donor.host}, with its drop-ins and environment files`] },
      {
        path: install.configFile,
        lines: [
          `+# As on ${donor.host}, but for:`,
          ...own.map(([setting, value]) => `+${layout.spell(setting, value)}`),
        ],
      },
    ],
    async apply() {
      const source = scope.shell(donor.host);
      const list = sh`
        for file in ${install.unitFile} /etc/systemd/system/${install.unit}.d/*.conf ${wrapper} \\
          $(systemctl show -p EnvironmentFiles ${install.unit} | sed -n 's|^EnvironmentFiles=\\(/etc/[^ ]*\\).*|\\1|p'); do
          [ ! -f "$file" ] || echo "$(stat -Lc %a "$file") $(base64 -w 0 "$file") $file"
        done`;
      const [listed] = await Promise.all([run(source, list), scope.run(host, layout.hold(1))]);
      for (const line of linesOf(listed)) {
        const [, mode, encoded = '', path = ''] = /^(\d+) (\S*) (.+)$/.exec(line) ?? [];
        if (path === holdFile(install.unit)) continue;
        const text = rename(Buffer.from(encoded, 'base64').toString());
        await files.write(path, path === install.configFile ? layout.configure(text, changes) : text, mode);
      }
      await scope.run(host, enable);
    },
    async undo() {
      await scope.run(host, sh`systemctl disable -q ${install.unit} 2>/dev/null || true`);
      await files.undo(layout.release);
    },
  };
};

/** As long as Kubespray's own. */
const VALID_DAYS = 36_500;

export const issueCertificates: Executor<'issue-certificates'> = ({ host, authority, requests, names }, scope) => {
  const files = new FileKeeper(scope, host);
  const unfit = names.find((name) => !/^[\w*:.-]+$/.test(name));
  if (unfit !== undefined) throw new Error(`"${unfit}" cannot be a name in a certificate.`);
  const extensions = [
    'basicConstraints=CA:FALSE',
    'extendedKeyUsage=clientAuth,serverAuth',
    `subjectAltName=${names.map((name) => `${isIpAddress(name) ? 'IP' : 'DNS'}:${name}`).join(',')}`,
  ];
  const issue = sh`
    issue() {
      openssl req -new -newkey rsa:2048 -nodes -keyout "$1.key" -subj "/CN=$2" -out "$1.csr" 2>/dev/null
      openssl x509 -req -in "$1.csr" -CA ${authority} -CAkey ${authority.replace(/\.pem$/, '-key.pem')} -sha256 \\
        -set_serial "0x$(openssl rand -hex 16)" -days ${VALID_DAYS} -extfile "$incoming/extensions" -out "$1.crt"
      openssl verify -CAfile ${authority} "$1.crt" >/dev/null
      chmod 600 "$1.key"; chmod 644 "$1.crt"
    }
    printf '%s\\n' ${extensions} >"$incoming/extensions"
    ${lines(requests.map(({ commonName }, at) => sh`issue "$incoming"/${at} ${commonName} & job${at}=$!`))}
    ${lines(
      requests.map(
        ({ keyFile, certFile }, at) =>
          sh`wait "$job${at}"; put "$incoming"/${at}.key ${keyFile}; put "$incoming"/${at}.crt ${certFile}`,
      ),
    )}`;
  return {
    commands: [issue],
    apply: async () => void (await scope.run(host, lines([files.functions, issue]))),
    undo: () => files.undo(),
  };
};
