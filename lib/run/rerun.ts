// Turns what earlier records left undone into a request and a workload.
import { groupBy, unique } from '../base/collections.js';
import { isDirectory, isExecutable } from '../base/files.js';
import { type Environment, readVariable } from '../base/inputs.js';
import { caseFilterOf } from '../environment/common.js';
import { isFixture, keyOf, displayName } from '../model/tests.js';
import type { Work, Workload } from '../plan/shards.js';
import { formUnits } from '../plan/units.js';
import { recordedValues } from '../record/events.js';
import type { Request } from '../suite/setup.js';
import type { Suite } from '../suite/suite.js';
import { listSome } from '../text/phrases.js';
import type { Leftovers } from '../verdict/leftovers.js';

/** The records fill in whatever the user did not say. Their paths count only if they exist on this host. */
export function requestForRerun(request: Request, { headers, tests }: Leftovers, env: Environment): Request {
  const [header] = headers;
  if (!header) return request;
  const recorded = (value: string | undefined): Request['tier'] =>
    value === undefined ? undefined : { value, source: 'the record of --rerun' };
  const existing = (path: string | undefined): Request['tier'] =>
    recorded(path !== undefined && isDirectory(path) ? path : undefined);
  const valuesOf = (flag: string): string[] => recordedValues(header, flag);

  const names = unique(tests.map(({ component }) => component));
  const only = names.length === 1 ? header.components.find(({ name }) => name === names[0]) : undefined;
  const prefixIsGiven =
    request.prefix ?? readVariable(env, 'THEROCK_BIN_DIR') ?? readVariable(env, 'ROCM_PATH');
  return {
    ...request,
    components: names.flatMap((name) => recorded(name) ?? []),
    prefix: prefixIsGiven ? request.prefix : existing(header.prefix),
    ctestDir: request.ctestDir ?? existing(only?.named ? only.payload : undefined),
    profileFolders:
      request.profileFolders.length > 0 ? request.profileFolders : valuesOf('--profiles').filter(isDirectory),
    buildConfig: request.buildConfig ?? valuesOf('--build-config')[0],
    pythons: request.pythons?.length ? request.pythons : valuesOf('--python').filter(isExecutable),
    tier: recorded(header.tier),
    arch: recorded(header.arch),
  };
}

/** A slice holds the same cases only under the same filter. */
export function environmentForRerun(env: Environment, { headers: [header] }: Leftovers): Environment {
  const [, name, value] = /^(\w+)=(.*)$/s.exec(header?.caseFilter ?? '') ?? [];
  return name === undefined || caseFilterOf(env) !== undefined ? env : { ...env, [name]: value };
}

/** The leftovers with what they depend on. Each keeps its slice, so that its result can replace the old one. */
export function rerunWorkload(
  { components }: Suite,
  leftovers: Leftovers,
): { workload: Workload; gaps: string[] } {
  const listed = new Map(components.flatMap(({ tests }) => tests.map((test) => [keyOf(test), test])));
  const gone = unique(
    leftovers.tests.filter((test) => !listed.has(keyOf(test))).map((test) => displayName(test)),
  );
  const dealt: Work[] = [];
  for (const { name, relations, selected } of components) {
    const own = leftovers.tests.filter(({ component }) => component === name);
    const chosen = new Set(selected);
    const bySlice = groupBy(own, ({ slice }) => (slice ? `${slice.total} ${slice.index}` : ''));
    for (const key of [...bySlice.keys()].sort()) {
      const same = bySlice.get(key) ?? [];
      const tests = same.flatMap((test) => listed.get(keyOf(test)) ?? []);
      // A fixture need not be selected itself, but the user's filters apply to everything else.
      const wanted = tests.filter((test) => chosen.has(test) || isFixture(test));
      const setups = relations.serving(wanted.flatMap((test) => test.fixturesCleanup));
      const all = relations.withDependencies(
        [...wanted, ...setups],
        new Set([...selected, ...wanted, ...setups]),
      );
      dealt.push(...formUnits(all, relations, true).map((unit) => ({ ...unit, slice: same[0]?.slice })));
    }
  }
  const gaps =
    gone.length > 0 ? [`--rerun: these tests are no longer in their payload: ${listSome(gone)}`] : [];
  if (gaps.length === 0 && dealt.length === 0)
    gaps.push('--rerun: the filters leave none of the tests that failed or never ran');
  return { workload: { dealt, sliced: [] }, gaps };
}
