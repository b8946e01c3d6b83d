import type { ConfigFormat } from '../formats/format';
import type { CertificateRequest, ClusterKey, EtcdService, EtcdSettings, HostFacts, Instance } from '../model';

/** How a supervisor starts an etcd. */
export interface Launch {
  supervisor: EtcdService['supervisor'];
  cluster: ClusterKey;
  user: string;
  flags: EtcdSettings;
  environment: EtcdSettings;
  /** The files that those were read from, in order: environment files, or a manifest. */
  files: { path: string; text: string }[];
  /** Each of these costs a round trip. */
  read(this: void, path: string): Promise<string>;
  version(this: void): Promise<string>;
}

export interface Configuration {
  configFile: string;
  settings: EtcdSettings;
}

/** Who set the cluster up. */
export interface Distribution {
  /** Stored in journals. */
  name: string;
  /** Null if it would not start etcd like this. A string names a variant that Requorum cannot drive. */
  recognise(launch: Launch): Promise<Configuration | string | null>;
  format: ConfigFormat;
  /** Where it keeps CA certificates. A replacement that has another cluster's there is refused. */
  caFiles: string[];
  /** Null where its own tool adds a member. */
  setUp: HostSetUp | null;
}

/** How a blank host is made into a member like the donor. */
export interface HostSetUp {
  /** The text of a setting or a file, with the paths of the donor's certificates changed to the new member's. */
  rename(text: string, donor: Instance, member: { host: string; name: string }): string;
  /** Scripts beside etcd's program that name the host's certificates. */
  wrappers: string[];
  /** Folders that this configuration needs, and that etcd does not make. */
  foldersFor?(configuration: string): string[];
  /** Why etcdctl and etcdutl are copied. */
  whyTools: string;
  /** `gone` are the hosts that leave the cluster. */
  certificates(
    donor: Instance,
    facts: HostFacts,
    member: Instance,
    gone: string[],
  ): NewCertificates | { refusal: string };
  /** The files of one host that every member holds too, if that is the custom. */
  shared?: { filesOf(host: string, member: Instance): string[]; why: string };
}

interface NewCertificates {
  /** Files that the new member gets from the donor, and why. */
  copied: string[];
  why: string;
  requests: CertificateRequest[];
  /** The names and addresses that they take over from the donor's. */
  names: string[];
  whyIssued: string;
}
