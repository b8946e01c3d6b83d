import { join } from 'node:path';
import { RequorumError } from '../../../shared/errors';
import { COMPONENTS } from '../../../shared/model';
import { lines, run, sh, succeeds, type Script } from '../../host';
import { cached } from '../cache';
import { baseImage, etcdLayer, scriptedImage, unpackPackages } from '../images';
import { machine, quiet, SLOW } from '../machine';
import { HOST_FILES, IMAGES, KUBERNETES_VERSION } from './host-files';

/** The folder with kubeadm, kubectl, the kubelet and the control-plane programs, from conda-forge. */
export async function kubernetesBinaries(progress = quiet): Promise<string> {
  const packages = ['server', 'client'].map((part) => `kubernetes-${part}=${KUBERNETES_VERSION}`);
  const folder = await cached('kubernetes-programs', packages.join(), async (draft) => {
    if (!(await succeeds(machine, sh`command -v micromamba`))) {
      const advice = 'Install micromamba in /usr/local/bin, and start the drill again.';
      throw new RequorumError('input', 'Kubernetes drills get their programs with micromamba.', advice);
    }
    progress(`Downloading Kubernetes ${KUBERNETES_VERSION}`);
    await run(machine, sh`micromamba create -qy -p ${draft}/env -c conda-forge ${packages}`, SLOW);
  });
  return join(folder, 'env', 'bin');
}

/** Packs the folder `fs` as a one-layer container image in /opt/images. */
function pack(name: string, tag: string, command: string[], fill: Script): Script {
  const settings = { Env: ['PATH=/usr/local/bin:/usr/bin:/bin'], Cmd: command };
  const rootfs = { type: 'layers', diff_ids: ['sha256:%s'] };
  const config = JSON.stringify({ architecture: 'amd64', os: 'linux', config: settings, rootfs });
  const manifest = JSON.stringify([{ Config: 'config.json', RepoTags: [tag], Layers: ['layer.tar'] }]);
  return sh`
    mkdir -p fs/usr/local/bin fs/lib/x86_64-linux-gnu fs/lib64
    cp "$libraries/libc.so.6" fs/lib/x86_64-linux-gnu/
    cp "$libraries/ld-linux-x86-64.so.2" fs/lib64/
    ${fill}
    tar -C fs --owner=0 --group=0 -cf layer.tar .
    printf ${config} "$(sha256sum <layer.tar | cut -c1-64)" >config.json
    echo ${manifest} >manifest.json
    tar -cf opt/images/${name}.tar manifest.json config.json layer.tar
    rm -r fs manifest.json config.json layer.tar`;
}

/** A layer that makes a host ready for kubeadm. As on a real one, etcd's tools exist only inside its image. */
export async function kubernetesLayer(progress = quiet): Promise<string> {
  const base = await baseImage(progress);
  const [programs, etcd] = await Promise.all([kubernetesBinaries(progress), etcdLayer('3.5', progress)]);
  const components = COMPONENTS.map((name) =>
    pack(name, `registry.k8s.io/${name}:v${KUBERNETES_VERSION}`, [name], sh`cp ${programs}/${name} fs/usr/local/bin/`),
  );
  const nginx = sh`
    ${unpackPackages('trixie', ['nginx', 'libnginx-mod-stream'])}
    cp unpacked/usr/sbin/nginx fs/usr/local/bin/
    cp unpacked/usr/lib/nginx/modules/ngx_stream_module.so fs/lib/
    for name in crypt.so.1 pcre2-8.so.0 ssl.so.3 crypto.so.3 z.so.1 zstd.so.1; do
      cp "$libraries/lib$name" fs/lib/x86_64-linux-gnu/
    done
    mkdir -p fs/etc fs/run fs/var/lib/nginx
    cp ${base}/etc/passwd ${base}/etc/group fs/etc/
    rm -r unpacked`;
  const files = Object.entries(HOST_FILES).map(([path, text]) => {
    const mode = text.startsWith('#!') ? 755 : 644;
    return sh`printf '%s\\n' ${text} | install -D -m ${mode} /dev/stdin .${path}`;
  });
  const script = sh`
    libraries=${base}/usr/lib/x86_64-linux-gnu
    mkdir -p opt/images etc/kubernetes/manifests var/lib/containerd var/lib/kubelet
    install -D -t usr/local/bin ${['kubeadm', 'kubelet', 'kubectl'].map((name) => join(programs, name))}
    ${lines(components)}
    ${pack('pause', IMAGES.pause, ['/pause', '-P'], sh`cp ${base}/usr/bin/catatonit fs/pause`)}
    ${pack('etcd', IMAGES.etcd, ['etcd'], sh`cp ${etcd}/usr/local/bin/etcd* fs/usr/local/bin/`)}
    ${pack('nginx', IMAGES.nginx, ['nginx', '-g', 'load_module /lib/ngx_stream_module.so; daemon off;'], nginx)}
    ${lines(files)}
    mkdir etc/systemd/system/multi-user.target.wants
    ln -s /etc/systemd/system/kubelet.service /usr/lib/systemd/system/containerd.service \\
      etc/systemd/system/multi-user.target.wants/`;
  return scriptedImage('kubernetes', script, () => progress('Packing the control-plane images'));
}
