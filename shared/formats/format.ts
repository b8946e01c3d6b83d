import type { SettingChanges } from '../model';

/** A way of writing etcd's settings into a file. Each edit leaves all else in the text as it was. */
export interface ConfigFormat {
  edit(text: string, changes: SettingChanges): string;
  /** One setting as a line of the file, for a plan's diff. */
  spell(setting: string, value: string): string;
  withoutForceFlag(this: void, text: string): string;
}
