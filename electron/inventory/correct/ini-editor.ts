import { isIPv6 } from 'node:net';
import { quote } from 'shlex';
import { classifyLines, splitWords, type IniLine } from '../parse/ini';
import { expandPattern } from '../parse/patterns';
import { cannotCorrect, isBareWord, lineEndOf, type Editor, type NewValue } from './editor';

const isBare = (text: string): boolean => isBareWord(text) || isIPv6(text);
const pythonLiteral = (value: NewValue): string =>
  typeof value === 'string' && isBare(value) ? value : JSON.stringify(value);
const isListing = ({ kind, section }: IniLine): boolean => kind === 'content' && section.kind === 'hosts';
const hostsOn = (line: IniLine): ReturnType<typeof expandPattern> =>
  expandPattern(splitWords(line)[0]?.text ?? '', null);

function setWord(line: IniLine, variable: string, value: NewValue): void {
  const words = splitWords(line);
  const literal = pythonLiteral(value);
  const assignment = `${variable}=${isBare(literal) ? literal : quote(literal)}`;
  const old = words.findLast((word) => word.text.startsWith(`${variable}=`));
  const end = old?.end ?? words.at(-1)?.end ?? 0;
  line.text = `${line.text.slice(0, old?.start ?? end)}${old ? '' : ' '}${assignment}${line.text.slice(end)}`;
}

export class IniEditor implements Editor {
  private lines: IniLine[];

  constructor(
    private readonly original: string,
    private readonly file: string,
  ) {
    this.lines = classifyLines(original, file);
  }

  lists(host: string): boolean {
    return this.listings(host).length > 0;
  }

  declares(group: string): boolean {
    return this.section(group).length > 0;
  }

  remove(host: string): void {
    this.drop(this.ownLines(host));
  }

  empty(group: string): void {
    const lines = this.lines.filter(
      ({ kind, section }) => kind === 'content' && section.group === group && section.kind !== 'vars',
    );
    this.drop(lines);
    for (const line of lines)
      if (isListing(line) && (splitWords(line).length > 1 || hostsOn(line).port)) this.insert(line.text, 'all');
  }

  append(host: string, group: string): void {
    this.insert(host, group);
  }

  putFirst(host: string, group: string): void {
    const moved = this.ownLines(host, group).slice(0, 1);
    this.drop(moved);
    this.insert(moved[0]?.text ?? host, group, this.section(group)[0]);
  }

  setForHost(host: string, variable: string, value: NewValue): void {
    const lines = this.ownLines(host);
    const setting = lines.filter((line) => splitWords(line).some((word) => word.text.startsWith(`${variable}=`)));
    const home = lines.find((line) => splitWords(line).length > 1) ?? lines[0];
    for (const line of setting.length > 0 || !home ? setting : [home]) setWord(line, variable, value);
  }

  setAt(number: number, variable: string, value: NewValue): void {
    for (const line of this.lines.filter(({ source }) => source.line === number)) {
      const words = isListing(line) ? splitWords(line).map((word) => word.text) : [line.text];
      if (!words.some((word) => word.split('=')[0]?.trim() === variable)) {
        throw cannotCorrect(this.file, `${variable} is part of a larger value on line ${number}`);
      }
      if (isListing(line)) setWord(line, variable, value);
      else line.text = line.text.replace(/(=\s*).*/, (_, equals: string) => equals + pythonLiteral(value));
    }
  }

  text(): string {
    return this.lines.map(({ text }) => text).join(lineEndOf(this.original));
  }

  /** The headers and host lines of a group. */
  private section(group: string): IniLine[] {
    return this.lines.filter(
      ({ kind, section }) => kind !== 'comment' && section.group === group && section.kind === 'hosts',
    );
  }

  private listings(host: string, group?: string): IniLine[] {
    const candidates = (group ? this.section(group) : this.lines).filter(
      ({ text }) => text.includes(host) || text.includes('['),
    );
    return candidates.filter((line) => isListing(line) && hostsOn(line).names.includes(host));
  }

  private ownLines(host: string, group?: string): IniLine[] {
    for (const line of this.listings(host, group)) {
      const [{ names, port }, [word]] = [hostsOn(line), splitWords(line)];
      if (names.length === 1 || !word) continue;
      const [before, after] = [line.text.slice(0, word.start), (port ? `:${port}` : '') + line.text.slice(word.end)];
      const singles = names.map((name) => ({ ...line, text: before + name + after }));
      this.lines = this.lines.flatMap((other) => (other === line ? singles : other));
    }
    return this.listings(host, group);
  }

  private drop(lines: IniLine[]): void {
    this.lines = this.lines.filter((line) => !lines.includes(line));
  }

  private insert(text: string, group: string, after = this.section(group).at(-1) ?? this.addSection(group)): void {
    const indent = after.kind === 'content' ? (/^\s*/.exec(after.text)?.[0] ?? '') : '';
    const line: IniLine = {
      ...after,
      kind: 'content',
      text: /^\s/.test(text) ? text : indent + text,
      source: { file: this.file, line: 0 },
    };
    this.lines.splice(this.lines.indexOf(after) + 1, 0, line);
  }

  private addSection(group: string): IniLine {
    const header: IniLine = {
      text: `[${group}]`,
      kind: 'header',
      section: { group, kind: 'hosts' },
      source: { file: this.file, line: 0 },
    };
    const blank: IniLine = { ...header, text: '', kind: 'comment' };
    this.lines.push(...(this.lines.at(-1)?.text.trim() ? [blank] : []), header, blank);
    return header;
  }
}
