// Links and mounts, lost, stale and damaged files, and disks.
import { run, succeeds, within } from '../shell';
import { whileDown, type Primitive } from './primitive';

/** Stands for a second disk. */
export const OTHER_DISK = '/mnt/disk';

const MOVE_TO_DISK = `mkdir -p ${OTHER_DISK}; mv $DATA ${OTHER_DISK}/etcd`;
const ADD_MOUNT = `${MOVE_TO_DISK}; mkdir -m 700 $DATA; echo "${OTHER_DISK}/etcd $DATA none bind 0 0" >>/etc/fstab`;
const WIPE = 'rm -rf $DATA/member/wal/* $DATA/member';

export const LINKS_AND_MOUNTS: Record<string, Primitive> = {
  'data-linked': { parts: ['disk'], inject: whileDown(`${MOVE_TO_DISK}; ln -s ${OTHER_DISK}/etcd $DATA`) },
  'log-linked': {
    parts: ['disk'],
    inject: whileDown(
      `mkdir -p ${OTHER_DISK}; mv $DATA/member/wal ${OTHER_DISK}; ln -s ${OTHER_DISK}/wal $DATA/member`,
    ),
  },
  'data-mounted': { parts: ['disk'], inject: whileDown(`${ADD_MOUNT}; mount $DATA`) },
};

export const FILE_FAULTS: Record<string, Primitive> = {
  wiped: { parts: ['data'], strikes: 'some', weight: 3, splits: true, inject: whileDown(WIPE) },
  'deleted-while-running': {
    parts: ['data'],
    splits: true,
    inject: ({ layout }, host) => run(host, `DATA=${layout.dataDir}; ${WIPE}`),
    obstacle: { findings: ['data-deleted'], mend: (_, host, commands) => host.exec(commands.join('\n')) },
  },
  'database-lost': { parts: ['data'], inject: whileDown('rm $DATA/member/snap/db') },
  'log-lost': { parts: ['data'], splits: true, inject: whileDown('rm $DATA/member/wal/*.wal') },
  'database-damaged': {
    parts: ['data'],
    strikes: 'some',
    weight: 2,
    inject: whileDown('dd if=/dev/zero of=$DATA/member/snap/db bs=4096 count=2 conv=notrunc status=none'),
  },
  'log-damaged': {
    parts: ['data'],
    inject: whileDown(
      'printf damaged-damaged | dd of=$(ls $DATA/member/wal/*.wal | tail -1) bs=1 seek=3000 conv=notrunc status=none',
    ),
  },
  'rolled-back': {
    parts: ['data'],
    async inject(world, host) {
      const { etcd, members } = world;
      const copy = `cp -aL --sparse=always ${world.layout.dataDir}/member /var/tmp/member`;
      await run(host, `pkill -STOP -x etcd || true; ${copy}; pkill -CONT -x etcd || true`);
      // The copy goes stale only if the cluster still takes writes.
      await within(3, () => succeeds(Promise.any(members.map((one) => etcd.gateway.put(one, [['/later', '']], 1000)))));
      await whileDown(`${WIPE}; mv /var/tmp/member $DATA/`)(world, host);
    },
  },
  'service-lost': {
    parts: ['config', 'process'],
    inject: ({ layout: { crash, service } }, host) =>
      run(host, `${crash}; mv ${service} /root/service; systemctl daemon-reload; systemctl start kubelet || true`),
    obstacle: {
      findings: ['service-missing'],
      words: /(unit|manifest).* missing/i,
      mend: ({ layout }, host) =>
        run(host, `mv /root/service ${layout.service}; systemctl daemon-reload; ${layout.start}`),
    },
  },
  'settings-lost': {
    parts: ['config'],
    only: ['systemd', 'plain', 'kubespray'],
    inject: (world, host) => whileDown(`mv ${world.layout.config} /root/settings`)(world, host),
    obstacle: {
      findings: ['service-missing'],
      words: /etcd\.env|etcd\.conf\.yml/,
      mend: ({ layout }, host) => run(host, `mv /root/settings ${layout.config}`),
    },
  },
};

export const DISK_FAULTS: Record<string, Primitive> = {
  'disk-full': {
    // The small disk is in memory, and would not outlast a power cut.
    parts: ['disk', 'power'],
    inject: whileDown(`
      cp -a --sparse=always $DATA /var/tmp/data; rm -rf $DATA/*
      mount -t tmpfs -o size=512m,mode=700 tmpfs $DATA
      cp -a --sparse=always /var/tmp/data/. $DATA; rm -r /var/tmp/data
      fallocate -l $(($(stat -f -c '%a * %S' $DATA))) $DATA/old-dump.tar`),
    obstacle: {
      findings: ['disk-full'],
      words: /full|no space|room/i,
      mend: ({ layout }, host) => run(host, `rm -f ${layout.dataDir}/old-dump.tar`),
    },
  },
  'disk-read-only': {
    parts: ['disk', 'power'],
    inject: whileDown('mount --bind $DATA $DATA; mount -o remount,bind,ro $DATA'),
    obstacle: {
      findings: ['disk-read-only'],
      words: /read-only/i,
      mend: ({ layout }, host) => run(host, `mount -o remount,bind,rw ${layout.dataDir}`),
    },
  },
  'mount-missing': {
    parts: ['disk', 'power'],
    splits: true,
    inject: whileDown(ADD_MOUNT),
    obstacle: { findings: [], words: /not mounted|fstab/i, mend: whileDown('mount $DATA') },
  },
};
