import { createDecipheriv, createHmac, pbkdf2Sync } from 'node:crypto';
import pLimit from 'p-limit';
import { RequorumError } from '../../shared/errors';
import { memo } from '../../shared/memo';
import type { Ask } from '../../shared/model';
import { badInput, placeOf, type Encrypted } from './entries';
import { approveScript, isScript, readText } from './files';

const ATTEMPTS = 3;

export function isEncrypted(text: string): boolean {
  return text.trimStart().startsWith('$ANSIBLE_VAULT;');
}

/** Null if the password is wrong. */
function decrypt(encrypted: Encrypted, password: string): string | null {
  const [header = '', ...body] = encrypted.text.trim().split(/\s*[\r\n]\s*/);
  const parts = Buffer.from(body.join(''), 'hex').toString().split('\n');
  const [salt, signature, data] = parts.map((part) => Buffer.from(part, 'hex'));
  if (!/^\$ANSIBLE_VAULT;1\.[12];AES256(;|$)/.test(header) || !salt || !signature || !data) {
    throw badInput(encrypted.source, 'the Ansible Vault text is damaged.', 'Restore it from version control.');
  }
  const keys = pbkdf2Sync(password, salt, 10_000, 80, 'sha256');
  if (!createHmac('sha256', keys.subarray(32, 64)).update(data).digest().equals(signature)) return null;
  const padded = createDecipheriv('aes-256-ctr', keys.subarray(0, 32), keys.subarray(64)).update(data);
  return new TextDecoder().decode(padded.subarray(0, padded.length - (padded.at(-1) ?? 0)));
}

/** Holds the vault passwords known so far. An inventory may use several. */
export class Vault {
  private readonly attempts = new Map<Encrypted, { tried: number; text: string | null }>();
  private readonly oneAtATime = pLimit(1);
  private declined = false;
  private passwordScript: string | null = null;

  /** Further passwords are added to `passwords` in place. */
  constructor(
    private readonly ask: Ask,
    readonly passwords: string[] = [],
  ) {}

  askAgain(): void {
    this.declined = false;
  }

  /** For a file that was not named for this inventory. If it is of no use, the operator is asked when the need comes. */
  async tryPasswordFile(file: string): Promise<void> {
    try {
      if (isScript(readText(file))) this.passwordScript = file;
      else await this.readPasswordFile(file);
    } catch (error) {
      if (!(error instanceof RequorumError)) throw error;
    }
  }

  async readPasswordFile(file: string): Promise<void> {
    let text = readText(file);
    if (isScript(text)) text = await (await approveScript(file, text, this.ask, 'Type the vault password instead.'))();
    if (!text.trim()) throw new RequorumError('input', `${file} is empty.`, 'Put the vault password in it.');
    if (!this.passwords.includes(text.trim())) this.passwords.push(text.trim());
  }

  /** Null while no known password fits. */
  open(encrypted: Encrypted): string | null {
    const attempt = memo(this.attempts, encrypted, () => ({ tried: 0, text: null }));
    for (const password of this.passwords.slice(attempt.tried)) attempt.text ??= decrypt(encrypted, password);
    attempt.tried = this.passwords.length;
    return attempt.text;
  }

  /** Asks for the password if none fits. Questions queue, so that one answer serves every host that waits. */
  unlock(encrypted: Encrypted): Promise<string | null> {
    return this.oneAtATime(() => this.askFor(encrypted));
  }

  /** For a file without which nothing can go on. */
  async require(encrypted: Encrypted): Promise<string> {
    const text = await this.unlock(encrypted);
    if (text !== null) return text;
    const cause = this.passwords.length ? 'the vault password does not fit.' : 'this is encrypted with Ansible Vault.';
    throw badInput(encrypted.source, cause, 'Give its password with --vault-password-file.');
  }

  private async askFor(encrypted: Encrypted): Promise<string | null> {
    const script = this.passwordScript;
    if (script && this.open(encrypted) === null) {
      this.passwordScript = null;
      await this.readPasswordFile(script).catch(() => null);
    }
    for (let attempt = 0; this.open(encrypted) === null && !this.declined; attempt++) {
      const misfit = attempt > 0 || this.passwords.length > 0 ? ' The password given does not fit it.' : '';
      const detail = `${placeOf(encrypted.source)} is encrypted.${misfit}`;
      const password = attempt < ATTEMPTS && (await this.ask({ kind: 'secret', title: 'Vault password', detail }));
      if (!password) this.declined = true;
      else if (decrypt(encrypted, password.trim()) !== null) this.passwords.push(password.trim());
    }
    return this.open(encrypted);
  }
}
