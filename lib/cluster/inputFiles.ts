// Copies the files that a run reads, since somebody may change them while tasks wait in the queue.
import { groupBy } from '../base/collections.js';
import { readUserFile } from '../base/files.js';
import { limits } from '../base/limits.js';
import { FLAG_OF, type RunSettings } from '../model/settings.js';

const KINDS = {
  timingsFile: { description: 'the timings file', bytes: limits.timingsBytes, extension: 'json' },
  ignoreLists: { description: 'the --exclude-from file', bytes: limits.ignoreListBytes, extension: 'txt' },
  regexIgnoreLists: {
    description: 'the --exclude-regex-from file',
    bytes: limits.ignoreListBytes,
    extension: 'txt',
  },
  knownFailureFiles: {
    description: 'the --known-failures file',
    bytes: limits.ignoreListBytes,
    extension: 'yaml',
  },
} satisfies Partial<Record<keyof RunSettings, unknown>>;

/** The settings that name input files. */
export const FILE_SETTINGS = Object.keys(KINDS) as (keyof typeof KINDS)[];

export interface FrozenFile {
  setting: keyof typeof KINDS;
  path: string;
  /** The name of the copy. */
  name: string;
  text: string;
}

export function readFilesToFreeze(settings: RunSettings): FrozenFile[] {
  return FILE_SETTINGS.flatMap((setting) => {
    const { description, bytes, extension } = KINDS[setting];
    return [settings[setting] ?? []].flat().map((path, position) => ({
      setting,
      path,
      name: `${FLAG_OF[setting]}${position > 0 ? `-${position + 1}` : ''}.${extension}`,
      text: readUserFile(path, description, bytes),
    }));
  });
}

/** The settings, with the path of each of `files` replaced. */
export function withFilesAt(
  settings: RunSettings,
  files: readonly FrozenFile[],
  newPath: (file: FrozenFile) => string,
): RunSettings {
  const moved = { ...settings };
  for (const [setting, same] of groupBy(files, (file) => file.setting)) {
    if (setting === 'timingsFile') moved[setting] = newPath(same[0]);
    else moved[setting] = same.map(newPath);
  }
  return moved;
}
