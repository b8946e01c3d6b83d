import { connect } from 'node:net';
import { createAgent, type ParsedKey, type SigningRequestOptions, utils } from 'ssh2';
import { memo } from '../../shared/memo';
import { fileVersion, readText } from './files';
import { keyType } from './known-hosts';
import { passphrase, type Prompts } from './prompts';
import type { Route } from './types';

const AGENT_LIMIT_MS = 5000;
/** Certificates and FIDO keys, by the names of their types. */
const BEYOND_SSH2 = /^sk-|-cert-v01@/;

/** A key that can be offered to a host. A passphrase is asked for only once a host wants the key. */
export interface Identity {
  /** The public key in base64. */
  id: string;
  label: string;
  publicKey: ParsedKey;
  sign(data: Buffer, options: SigningRequestOptions): Promise<Buffer>;
}

export interface Keys {
  /** In the order in which to offer them. */
  identities: Identity[];
  /** Why named keys were left out. */
  remarks: string[];
  needsSystemSsh: boolean;
  /** A FIDO key or a smart card, which serves one login at a time. */
  usesToken: boolean;
}

function parse(data: string | Buffer | null, secret?: string): ParsedKey | null {
  const key = data ? utils.parseKey(data, secret) : null;
  return key instanceof Error ? null : key;
}

function idOf(key: ParsedKey): string {
  return key.getPublicSSH().toString('base64');
}

/** OpenSSH's format keeps the public key in the clear, after the cipher, the KDF, its options and a count. */
function embeddedPublicKey(text: string): Buffer | null {
  const body = Buffer.from(/BEGIN OPENSSH PRIVATE KEY-+([^-]+)/.exec(text)?.[1] ?? '', 'base64');
  try {
    let at = 'openssh-key-v1\0'.length;
    for (let field = 0; field < 3; field++) at += 4 + body.readUInt32BE(at);
    return body.subarray(at + 8, at + 8 + body.readUInt32BE(at + 4));
  } catch {
    return null;
  }
}

/** The agent's keys. Its list is read raw, because ssh2 silently drops the kinds that it cannot use. */
function listAgent(path: string): Promise<Buffer[]> {
  return new Promise((resolve) => {
    let reply = Buffer.alloc(0);
    const socket = connect(path).setTimeout(AGENT_LIMIT_MS, () => socket.destroy());
    socket.on('error', () => resolve([])).on('close', () => resolve([]));
    socket.write(Buffer.from([0, 0, 0, 1, 11]));
    socket.on('data', (chunk) => {
      reply = Buffer.concat([reply, chunk]);
      if (reply.length < 4 || reply.length < 4 + reply.readUInt32BE(0)) return;
      const fields: Buffer[] = [];
      for (let at = 9; at + 4 <= reply.length; at += 4 + reply.readUInt32BE(at)) {
        fields.push(reply.subarray(at + 4, at + 4 + reply.readUInt32BE(at)));
      }
      // Keys alternate with their comments.
      resolve(fields.filter((_, index) => index % 2 === 0));
      socket.destroy();
    });
  });
}

function agentIdentity(path: string, publicKey: ParsedKey): Identity {
  const sign: Identity['sign'] = (data, options) =>
    new Promise((resolve, reject) =>
      createAgent(path).sign(publicKey, data, options, (error, signature) =>
        signature ? resolve(signature) : reject(error),
      ),
    );
  return { id: idOf(publicKey), label: 'the agent', publicKey, sign };
}

/** The operator's keys, from files and agents. */
export class IdentityLoader {
  private readonly unlocked = new Map<string, Promise<ParsedKey | null>>();
  private readonly listings = new Map<string, Promise<Buffer[]>>();
  /** Keys that have opened some host. They go first, so that the search through a full agent happens once. */
  readonly proven = new Set<string>();

  constructor(private readonly prompts: Prompts) {}

  async keysFor(route: Route): Promise<Keys> {
    const { agent, keyFiles, defaultKeyFiles } = route;
    const blobs = agent ? await this.listing(agent) : [];
    const files = [...keyFiles, ...defaultKeyFiles];
    const typeOf = (blob: Buffer | null): string => keyType(blob?.toString('base64') ?? '');
    const usesToken =
      route.systemOptions.some((option) => /^pkcs11provider=(?!none)/i.test(option)) ||
      files.some((file) => typeOf(embeddedPublicKey(readText(file) ?? '')).startsWith('sk-'));
    const needsSystemSsh =
      usesToken ||
      route.certificateFiles.length > 0 ||
      files.some((file) => fileVersion(`${file}-cert.pub`) !== null) ||
      blobs.some((blob) => BEYOND_SSH2.test(typeOf(blob)));
    if (needsSystemSsh) return { identities: [], remarks: [], needsSystemSsh, usesToken };

    const inAgent = blobs.flatMap((blob) => parse(blob) ?? []).map((key) => agentIdentity(agent ?? '', key));
    const remarks: string[] = [];
    const load = async (paths: string[]): Promise<Identity[]> => {
      const found: Identity[] = [];
      for (const file of paths) {
        const identity = await this.fileIdentity(file);
        if (identity) found.push(inAgent.find(({ id }) => id === identity.id) ?? identity);
        else if (keyFiles.includes(file)) {
          remarks.push(`${file} ${fileVersion(file) ? 'is locked, or is not a key' : 'does not exist'}.`);
        }
      }
      return found;
    };
    const all = [...(await load(keyFiles)), ...(route.identitiesOnly ? [] : inAgent), ...(await load(defaultKeyFiles))];
    return { identities: [...new Set(all)], remarks, needsSystemSsh, usesToken };
  }

  /** Hosts that connect together share one listing. A later one sees keys that were added meanwhile. */
  private listing(agent: string): Promise<Buffer[]> {
    return memo(this.listings, agent, () => listAgent(agent).finally(() => this.listings.delete(agent)));
  }

  private async fileIdentity(file: string): Promise<Identity | null> {
    const text = readText(file)?.trim();
    if (!text) return null;
    const publicKey =
      parse(embeddedPublicKey(text)) ??
      parse(text) ??
      parse(readText(`${file}.pub`)) ??
      (await this.unlock(file, text));
    if (!publicKey) return null;
    const sign: Identity['sign'] = async (data, { hash }) => {
      const signature: unknown = (await this.unlock(file, text))?.sign(data, hash);
      if (Buffer.isBuffer(signature)) return signature;
      throw new Error(`${file} could not be unlocked`);
    };
    return { id: idOf(publicKey), label: file, publicKey, sign };
  }

  private async unlock(file: string, text: string): Promise<ParsedKey | null> {
    const key = await memo(this.unlocked, text, async () => {
      const plain = utils.parseKey(text);
      if (!(plain instanceof Error)) return plain;
      if (!/encrypted/i.test(plain.message)) return null;
      const attempt = this.prompts.attempt(passphrase(file));
      for (let secret = await attempt.next(); secret !== null; secret = await attempt.next()) {
        const opened = parse(text, secret);
        if (opened) return opened;
      }
      return null;
    });
    if (!key) this.unlocked.delete(text);
    return key;
  }
}
