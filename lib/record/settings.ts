// The run settings of a record of any version.
import { type RunSettings, onlyGiven } from '../model/settings.js';
import { parseDuration } from '../text/duration.js';
import type { EventOf } from './events.js';

export function settingsOf(header: EventOf<'run-started'>): RunSettings {
  return header.settings ?? migrate(header);
}

/** The inherited variables that were set and decide what the tests do. A rerun and a reproduction repeat them. */
export function variablesOf({ variables = {}, caseFilter }: EventOf<'run-started'>): Record<string, string> {
  const [, filterName, filter] = /^(\w+)=(.*)$/s.exec(caseFilter ?? '') ?? [];
  return Object.fromEntries(
    [[filterName, filter], ...Object.entries(variables)].filter(
      (pair): pair is [string, string] => typeof pair[1] === 'string',
    ),
  );
}

/** Version 1 kept only some settings, as the words of a command line. */
function migrate({ flags, strict, allowSkipped }: EventOf<'run-started'>): RunSettings {
  const valuesOf = (flag: string): string[] =>
    flags.flatMap((word, at) => {
      if (flags[at - 1] === flag) return word;
      return word.startsWith(`${flag}=`) ? word.slice(flag.length + 1) : [];
    });
  return onlyGiven({
    profileFolders: valuesOf('--profiles'),
    buildConfig: valuesOf('--build-config')[0],
    pythons: valuesOf('--python'),
    preflight: flags.includes('--no-preflight') ? false : undefined,
    timeoutSeconds: parseDuration(valuesOf('--timeout')[0] ?? ''),
    strict: strict || undefined,
    allowSkipped: allowSkipped || undefined,
  });
}
