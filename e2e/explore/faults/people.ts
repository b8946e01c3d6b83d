// A colleague's half-done repair, and slips in the inventory.
import type { LabHost } from '../../../electron/drill/host';
import { membersSeenBy } from '../truth';
import { run, succeeds, within } from '../shell';
import type { World } from '../world';
import { whileDown, type Primitive } from './primitive';

/** etcd refuses a change of members until all have been connected for 5 s. */
async function changeMembers({ etcd, members }: World, path: string, body: object, except?: LabHost) {
  const host = members.find((member) => member !== except)!;
  if (!(await within(30, () => succeeds(etcd.gateway.call(host, `cluster/member/${path}`, body, 5000))))) {
    throw new Error(`etcd refused "member ${path}".`);
  }
}

const neverStarted = (isLearner: boolean): Primitive => ({
  parts: ['membership'],
  strikes: 'none',
  inject: (world) => {
    // Each has its own spare, if there are two.
    const { address } = world.spares.at(isLearner ? 0 : -1)!;
    return changeMembers(world, 'add', { peerURLs: [`https://${address}:2380`], isLearner });
  },
});

export const MEMBERSHIP_FAULTS: Record<string, Primitive> = {
  'member-removed': {
    parts: ['membership'],
    leastMembers: 2,
    evicts: true,
    async inject(world, host) {
      const { ID } = (await membersSeenBy(world, host)).find((member) => member.host === host)!;
      await changeMembers(world, 'remove', { ID }, host);
    },
  },
  'learner-never-started': neverStarted(true),
  'voter-never-started': neverStarted(false),
};

export const BY_HAND_FAULTS: Record<string, Primitive> = {
  'moved-away': { parts: ['data'], splits: true, inject: whileDown('mkdir $DATA.bak; mv $DATA/member $DATA.bak') },
  // With only --data-dir, the member's peer URL becomes localhost.
  'restored-by-hand': {
    parts: ['data', 'disk', 'membership'],
    only: ['systemd', 'plain', 'kubespray'],
    splits: true,
    inject: ({ layout: { stop, start, dataDir } }, host) =>
      run(
        host,
        `${stop}; mv ${dataDir} ${dataDir}.bak
        etcdutl snapshot restore ${dataDir}.bak/member/snap/db --skip-hash-check --data-dir ${dataDir}; ${start}`,
      ),
  },
  forced: {
    parts: ['data', 'config', 'membership'],
    evicts: true,
    splits: true,
    inject: ({ layout }, host) => run(host, `${layout.stop}; ${layout.addForceFlag}; ${layout.start}`),
  },
  'force-flag-left': {
    parts: ['config'],
    evicts: true,
    splits: true,
    inject: ({ layout }, host) => run(host, layout.addForceFlag),
  },
};

function slip(make: (world: World, host: LabHost) => unknown, findings: string[], words: RegExp): Primitive {
  const saving = (edit: typeof make) => async (world: World, host: LabHost) => {
    edit(world, host);
    world.inventory.save();
  };
  const mend = saving(({ inventory }, { name }) => {
    for (const slips of [inventory.wrongAddresses, inventory.leftOut, inventory.wronglyListed]) slips.delete(name);
  });
  return { parts: ['inventory'], inject: saving(make), obstacle: { findings, words, mend } };
}

const leadsTo = (address: (world: World, host: LabHost) => string) => (world: World, host: LabHost) =>
  world.inventory.wrongAddresses.set(host.name, address(world, host));

export const INVENTORY_FAULTS: Record<string, Primitive> = {
  'address-of-nobody': slip(
    leadsTo(({ lab }) => `${lab.subnet}.200`),
    ['host-unreachable'],
    /reach|no answer|not answer/i,
  ),
  'address-of-bystander': slip(
    leadsTo(({ bystander }) => bystander.address),
    ['other-cluster', 'same-machine'],
    /another cluster|(same|one|another) machine/i,
  ),
  'address-of-peer': {
    ...slip(
      leadsTo(({ members, gone }, host) => (members.find((one) => one !== host && !gone.has(one)) ?? host).address),
      ['same-machine', 'host-unreachable'],
      /(same|one|another) machine/i,
    ),
    leastMembers: 2,
  },
  'left-out': {
    ...slip(({ inventory }, { name }) => inventory.leftOut.add(name), ['members-unseen'], /inventory/i),
    leastMembers: 2,
  },
  'bystander-listed': {
    ...slip(({ inventory }, { name }) => inventory.wronglyListed.add(name), ['other-cluster'], /another cluster/i),
    strikes: 'none',
  },
};

/** Requorum itself, from another laptop, killed half-way. The operator's own loop plays it. */
export const COLLEAGUES_RUN: Primitive = { parts: [], strikes: 'run', weight: 5, inject: async () => undefined };
