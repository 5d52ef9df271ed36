// The run settings and variables of a record of any version.
import { applyChanges } from '../environment/changes.js';
import { withoutHostPaths, withoutRoots } from '../environment/hostPaths.js';
import { type StoredValue, storeValue } from '../environment/secrets.js';
import { type RunSettings, onlyGiven } from '../model/settings.js';
import { parseDuration } from '../text/duration.js';
import type { Header } from './events.js';

export function recordedSettings(header: Header): RunSettings {
  return header.settings ?? parseVersion1Flags(header);
}

/**
 * The inherited variables that were set and decide what the tests do. A value that may be a secret is replaced by its
 * digest, even where an older record holds the value itself.
 */
export function recordedVariables({ variables, caseFilter }: Header): Record<string, string> {
  const [, filterName, filter = ''] = /^(\w+)=(.*)$/s.exec(caseFilter ?? '') ?? [];
  return describeValues({ ...(filterName && { [filterName]: filter }), ...variables });
}

export function describeValues(variables: Record<string, StoredValue | null>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(variables).flatMap(([name, value]) => {
      const stored = typeof value === 'string' ? storeValue(name, value) : value;
      return stored === null ? [] : [[name, typeof stored === 'string' ? stored : `(${stored.digest})`]];
    }),
  );
}

/** The names of the variables that differed for the component's tests between two runs, as far as both recorded. */
export function variablesThatDiffer(ours: Header, theirs: Header, component: string): string[] {
  // With the same host and prefix, a different folder is a real difference, so more of each path is compared.
  const strip = ours.host === theirs.host && ours.prefix === theirs.prefix ? withoutRoots : withoutHostPaths;
  const [a, b] = [ours, theirs].map(({ prefix, inherited = {}, components }) => {
    const { payload, changes } = components.find(({ name }) => name === component) ?? {};
    // An `unset` is no difference: the variable ends up absent, whether or not that host had it.
    const own = changes?.flatMap((change) =>
      change.action === 'unset' ? [] : { ...change, value: strip(change.value, { payload, prefix }) },
    );
    return own && applyChanges(ours.inherited && theirs.inherited ? describeValues(inherited) : {}, own);
  });
  return a && b ? Object.keys({ ...a, ...b }).filter((name) => a[name] !== b[name]) : [];
}

/** Version 1 kept only some settings, as the words of a command line. */
function parseVersion1Flags({ flags = [], strict, allowSkipped }: Header): RunSettings {
  const flagValues = (flag: string): string[] =>
    flags.flatMap((word, at) => {
      if (flags[at - 1] === flag) return word;
      return word.startsWith(`${flag}=`) ? word.slice(flag.length + 1) : [];
    });
  return onlyGiven({
    profileFolders: flagValues('--profiles'),
    buildConfig: flagValues('--build-config')[0],
    pythons: flagValues('--python'),
    preflight: flags.includes('--no-preflight') ? false : undefined,
    timeoutSeconds: parseDuration(flagValues('--timeout')[0] ?? ''),
    strict: strict || undefined,
    allowSkipped: allowSkipped || undefined,
  });
}
