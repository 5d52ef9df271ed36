// Lists the components' payloads and selects their tests.
import { memoize, unique } from '../base/collections.js';
import type { Log } from '../base/inputs.js';
import { listDeclaredDepends } from '../ctest/declaredDepends.js';
import type { Ctest } from '../ctest/executable.js';
import { listTests } from '../ctest/listing.js';
import { findIgnored } from '../discover/ignoreList.js';
import { followLinks } from '../discover/payloads.js';
import { archMatches } from '../environment/gpu/architecture.js';
import { programOf } from '../frameworks/index.js';
import { describeExclusion } from '../model/exclusion.js';
import type { Test } from '../model/tests.js';
import { Relations } from '../plan/relations.js';
import { type Filters, linesFor, select } from '../plan/select.js';
import { Tiers } from '../plan/tiers.js';
import { count, listSome } from '../text/phrases.js';
import { narrowToCases } from './cases.js';
import { refuseUnappliedLines, warnAboutIdleLines } from './idleLines.js';
import { leaveOutSharedTests, settleOwnership } from './ownership/ownership.js';
import { type LoadContext, preparePayload } from './prepare.js';
import type { Setup } from './setup.js';
import type { LoadedComponent, Suite } from './suite.js';

export async function loadSuite(setup: Setup, ctest: Ctest, context: LoadContext): Promise<Suite> {
  const { supervisor, log } = context;
  const omissions = [...setup.omissions];
  const { request, tier, arch } = setup;
  const criteria = { tier, arch, filters: request.filters };
  const components: LoadedComponent[] = [];
  // One after the other: loading may run a payload's programs, and those use the GPU.
  for (const component of setup.components) {
    const prepared = await preparePayload(component, setup, ctest, context);
    omissions.push(...prepared.omissions);
    const target = {
      ctest,
      payload: prepared.folder,
      env: component.env,
      buildConfig: request.buildConfig,
    };
    const linked = followLinks(target.payload, setup.prefix);
    const listing = await listTests(target, supervisor, request.listSeconds);
    const tests = prepared.identify(listing.tests);
    const selection = select(tests, component.rules, criteria);
    for (const { name } of selection.selected) omissions.push(...[prepared.skipped.get(name) ?? []].flat());
    const declared = await listDeclaredDepends(tests, target, supervisor, request.listSeconds);
    const programFor = memoize((test: Test) => programOf(test, { ...component, seed: setup.seed }));
    components.push({
      ...component,
      ...listing,
      ...selection,
      target,
      linked,
      tests,
      relations: new Relations(tests, { barred: selection.barred, declared }),
      programOf: programFor,
      casesOf: memoize((test: Test) =>
        programFor(test).list({ env: component.env, supervisor }, request.listSeconds),
      ),
      matchedCases: new Set(),
      keptCases: new Set(),
      narrowed: new Map(),
    });
  }
  if (components.length > 1) settleOwnership(components, criteria, log);
  if (request.components.length === 0) leaveOutSharedTests(components);
  const unusedLines = new Set(linesFor(request.filters, arch));
  for (const component of components) {
    const ignored = findIgnored(linesFor(request.filters, arch), component.unavailable);
    for (const line of [...component.usedLines, ...ignored.used]) unusedLines.delete(line);
    warnAboutIdlePatterns(component, log);
    warnAboutPassedOverVariant(component, setup, log);
    omissions.push(...reportUnavailable(component, request.filters, ignored.places, log));
  }
  const idleLines = await narrowToCases(components, request.filters, [...unusedLines], log);
  refuseUnappliedLines(idleLines, components);
  warnAboutIdleLines(idleLines, components, log);
  warnAboutNamedCases(components, log);
  warnAboutNamedTests(components, request.filters.names, log);
  return { ...setup, components, omissions };
}

function warnAboutIdlePatterns({ name, profile, idlePatterns }: LoadedComponent, log: Log): void {
  if (idlePatterns.length === 0) return;
  const patterns = listSome(idlePatterns.map((pattern) => `"${pattern}"`));
  log.warn({ component: name }, `${name}: no test matches ${patterns} of the profile ${profile?.file ?? ''}`);
}

/** A family such as gfx94X does not choose a variant for gfx942, as in TheRock's runner. */
function warnAboutPassedOverVariant(
  { name, tests, rules }: LoadedComponent,
  { tier, arch, request, allocation }: Setup,
  log: Log,
): void {
  if (!arch?.endsWith('X')) return;
  const actual = allocation.gpus.find((gpu) => archMatches(arch, gpu.arch ?? ''))?.arch;
  const tiers = new Tiers(tests, rules);
  const variant = tiers.variantFor(tier, actual);
  if (variant === undefined || variant === tiers.variantFor(tier, arch)) return;
  log.warn(
    { component: name },
    `${name}: ${request.arch?.source ?? 'AMDGPU_FAMILIES'} says ${arch}, which passes over the tier's variant for ${variant}; --gpu-arch ${actual ?? variant} would choose it`,
  );
}

/** The omission of the tests that only another build configuration has, unless the user's filters omit them too. */
function reportUnavailable(
  { name, unavailable }: LoadedComponent,
  filters: Filters,
  ignored: ReadonlyMap<string, string>,
  log: Log,
): string[] {
  const { names, include, exclude } = filters;
  const wanted = unavailable.filter(
    (test) =>
      (names.size === 0 || names.has(test)) &&
      (include.length === 0 || include.some((pattern) => pattern.test(test))) &&
      !exclude.some((pattern) => pattern.test(test)) &&
      !ignored.has(test),
  );
  if (wanted.length === 0) return [];
  const omission =
    `${name}: leaving out ${count(wanted.length, 'test')} that only another build configuration has ` +
    `(${listSome(wanted, 3)}); --build-config chooses one`;
  log.warn({ component: name }, omission);
  return [omission];
}

function warnAboutNamedCases(components: readonly LoadedComponent[], log: Log): void {
  const lost = unique(components.flatMap(({ matchedCases }) => [...matchedCases])).filter(
    (pattern) => !components.some(({ keptCases }) => keptCases.has(pattern)),
  );
  if (lost.length > 0)
    log.warn(
      `--case names ${listSome(lost.map((pattern) => `"${pattern}"`))}, which an ignore list or the profile leaves out`,
    );
}

/** The others may pass without a test that `--test` names. If nothing is selected, the error tells why instead. */
function warnAboutNamedTests(
  components: readonly LoadedComponent[],
  names: ReadonlySet<string>,
  log: Log,
): void {
  if (names.size === 0) return;
  const running = new Set(components.flatMap(({ selected }) => selected.map(({ name }) => name)));
  if (running.size === 0) return;
  for (const { name: component, leftOut } of components) {
    for (const [{ name }, reason] of leftOut) {
      if (names.has(name) && !running.has(name) && reason.kind !== 'owned-elsewhere')
        log.warn(
          { component },
          `${component}: --test names "${name}", which is left out (${describeExclusion(reason)})`,
        );
    }
  }
}
