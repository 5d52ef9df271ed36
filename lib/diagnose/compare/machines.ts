// What differed between the machines of two runs, as far as their records tell.
import { addToGroup, groupBy, unique } from '../../base/collections.js';
import type { VariableChange } from '../../environment/changes.js';
import { settingsToRepeat, settingsToWords } from '../../model/settings.js';
import type { Header } from '../../record/events.js';
import { describeValues, recordedSettings, recordedVariables } from '../../record/settings.js';
import { compareText } from '../../text/order.js';
import { shellCommand } from '../../text/shell.js';
import type { Rename } from './pairs.js';
import type { Side, Sides } from './sides.js';

export interface Difference {
  what: string;
  /** For a variable that differs only for some components. */
  components?: string[];
  /** Each value that some record of the side has. */
  before: string[];
  after: string[];
}

const FACTS: Record<string, (header: Header) => string | undefined> = {
  'ROCm version': ({ rocmVersion }) => rocmVersion,
  'package version': ({ manifest }) => manifest?.packageVersion,
  build: ({ buildId }) => buildId,
  'CI run': ({ manifest }) => manifest?.runId,
  GPU: ({ gpus }) =>
    [...groupBy(gpus, ({ arch }) => arch ?? 'unknown')]
      .map(([arch, same]) => `${same.length} x ${arch}`)
      .sort()
      .join(' + '),
  architecture: ({ arch }) => arch,
  tier: ({ tier }) => tier,
  flags: (header) => shellCommand(settingsToWords(settingsToRepeat(recordedSettings(header)))),
  'inherited variables': (header) =>
    shellCommand(Object.entries(recordedVariables(header)).map(([name, value]) => `${name}=${value}`)),
  ctest: ({ ctestVersion }) => ctestVersion,
  'rocm-ctest': ({ runner }) => runner,
  host: ({ host }) => host,
  prefix: ({ prefix }) => prefix,
};

export function findDifferences(sides: Sides, rename: Rename): Difference[] {
  const facts = Object.entries(FACTS).map(([what, read]) => {
    const sideValues = ({ records }: Side): string[] => distinct(records.map(({ header }) => read(header)));
    return { what, before: sideValues(sides.before), after: sideValues(sides.after) };
  });
  return [...facts.filter(differs), ...variableDifferences(sides, rename)];
}

function variableDifferences(sides: Sides, rename: Rename): Difference[] {
  // Older records lack the inherited variables, which is no difference.
  const withInherited = [...sides.before.records, ...sides.after.records].every(
    ({ header }) => header.inherited,
  );
  const before = componentEnvironments(sides.before, rename, withInherited);
  const after = componentEnvironments(sides.after, (name) => name, withInherited);
  const shared = [...before.keys()].filter((component) => after.has(component));
  const found = shared.flatMap((component) => {
    const [older = [], newer = []] = [before.get(component), after.get(component)];
    return distinct([...older, ...newer].flatMap((variables) => [...variables.keys()])).map((name) => ({
      component,
      difference: {
        what: `$${name}`,
        before: distinct(older.map((variables) => variables.get(name))),
        after: distinct(newer.map((variables) => variables.get(name))),
      },
    }));
  });
  return [...groupBy(found, ({ difference }) => JSON.stringify(difference)).values()]
    .map((same) => ({
      ...same[0].difference,
      components: same.length < shared.length ? same.map(({ component }) => component) : undefined,
    }))
    .filter(differs);
}

/** For each component, the value of each variable that one of its records inherited or changed. */
function componentEnvironments(
  { records }: Side,
  rename: Rename,
  withInherited: boolean,
): Map<string, Map<string, string>[]> {
  const environments = new Map<string, Map<string, string>[]>();
  for (const { header } of records) {
    // Those in `variables` have a row of their own, in FACTS.
    const inherited = Object.entries(describeValues((withInherited && header.inherited) || {})).filter(
      ([name]) => !(name in (header.variables ?? {})),
    );
    for (const { name, payload, changes } of header.components) {
      const roots = { '{payload}': payload, '{prefix}': header.prefix };
      const variables = new Map(inherited);
      for (const change of changes)
        variables.set(change.name, describeValue(change, variables.get(change.name), roots));
      addToGroup(environments, rename(name), variables);
    }
  }
  return environments;
}

/** The variable's value after the change. Paths are relative to `roots`, which are expected to differ between runs. */
function describeValue(
  change: VariableChange,
  earlier = '…',
  roots: Record<string, string | undefined>,
): string {
  if (change.action === 'unset') return '(dropped)';
  const shorten = (path: string): string => {
    for (const [name, root] of Object.entries(roots))
      if (root !== undefined && `${path}/`.startsWith(`${root}/`)) return name + path.slice(root.length);
    return path;
  };
  const value = change.value.split(':').map(shorten).join(':');
  return change.action === 'set' ? value || '(empty)' : `${value}:${earlier}`;
}

function distinct(values: readonly (string | undefined)[]): string[] {
  return unique(values.flatMap((value) => value || [])).sort(compareText);
}

function differs({ before, after }: Difference): boolean {
  return JSON.stringify(before) !== JSON.stringify(after);
}
