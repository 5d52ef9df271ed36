// Lists the components' payloads and selects their tests.
import { memoize } from '../base/collections.js';
import type { Ctest } from '../ctest/executable.js';
import { findIgnored } from '../discover/ignoreList.js';
import { createProgram } from '../frameworks/index.js';
import { type Test, testKey } from '../model/tests.js';
import { Relations } from '../plan/relations.js';
import { ignoreLinesForArch, select } from '../plan/select.js';
import { findExcludingLabel } from '../plan/tiers.js';
import { narrowToCases } from './cases.js';
import { refuseUnappliedLines, warnAboutArchSections, warnAboutUnmatchedLines } from './unmatchedLines.js';
import { PayloadLoader } from './loadPayload.js';
import { leaveOutSharedTests, settleOwnership } from './ownership/ownership.js';
import { type LoadContext, preparePayload } from './prepare.js';
import type { Setup } from './setup.js';
import type { LoadedComponent, Suite } from './suite.js';
import {
  reportUnavailable,
  warnAboutUnmatchedPatterns,
  warnAboutNamedCases,
  warnAboutNamedTests,
  warnAboutPassedOverVariant,
} from './warnings.js';

interface LoadOptions {
  /** The pool has further components, and an ignore list's other lines may be meant for those. */
  isPartOfPool?: boolean;
  /** For a rerun, the keys of the tests that the first run planned. */
  planned?: ReadonlySet<string>;
}

export async function loadSuite(
  setup: Setup,
  ctest: Ctest,
  context: LoadContext,
  { isPartOfPool = false, planned }: LoadOptions = {},
): Promise<Suite> {
  const { supervisor, log } = context;
  const omissions = [...setup.omissions];
  const { request, tier, arch } = setup;
  const isDefaultTier = request.tier === undefined;
  const loader = new PayloadLoader(setup, context);
  const components: LoadedComponent[] = [];
  // One after the other: loading may run a payload's programs, and those use the GPU.
  for (const component of setup.components) {
    const prepared = await preparePayload(component, setup, ctest, context);
    omissions.push(...prepared.omissions);
    const target = { ctest, payload: prepared.folder, env: component.env, buildConfig: request.buildConfig };
    const listing = await loader.load(target, prepared.added, component);
    const tests = prepared.identify(listing.tests);
    // Without a profile or a tier, every test runs: nothing says that the default tier is all that the user wants.
    const runsEverything = isDefaultTier && !component.profile;
    const inAnyTier = (test: Test): boolean =>
      (runsEverything && findExcludingLabel(test, tier) === undefined) ||
      planned?.has(testKey(test)) === true;
    const criteria = { tier, arch, filters: request.filters, isDefaultTier, inAnyTier };
    const selection = select(tests, component.rules, criteria);
    for (const { name } of selection.selected) omissions.push(...[prepared.skipped.get(name) ?? []].flat());
    const programSettings = { ...component, seed: setup.seed, listSeconds: request.listSeconds };
    const programFor = memoize((test: Test) => createProgram(test, programSettings));
    components.push({
      ...component,
      ...listing,
      ...selection,
      criteria,
      tests,
      relations: new Relations(tests, selection.barred),
      collected: prepared.collected,
      getProgram: programFor,
      getAllCases: memoize((test: Test) =>
        programFor(test).list({ env: component.env, supervisor }, request.listSeconds),
      ),
      matchedCases: new Map(),
      keptPatterns: new Set(),
      narrowed: new Map(),
      leftOutCases: new Map(),
    });
  }
  if (components.length > 1) settleOwnership(components, log);
  if (request.components.length === 0) leaveOutSharedTests(components);
  const ignoreLines = ignoreLinesForArch(request.filters, arch);
  const unusedLines = new Set(ignoreLines);
  for (const component of components) {
    const ignored = findIgnored(ignoreLines, component.unavailable);
    for (const line of [...component.usedLines, ...ignored.used]) unusedLines.delete(line);
    warnAboutUnmatchedPatterns(component, log);
    warnAboutPassedOverVariant(component, setup, log);
    omissions.push(...reportUnavailable(component, request.filters, ignored.origins, log));
  }
  const unmatchedLines = await narrowToCases(components, request.filters, [...unusedLines], log);
  if (!isPartOfPool) {
    refuseUnappliedLines(unmatchedLines, components);
    warnAboutUnmatchedLines(unmatchedLines, components, log);
    if (arch === undefined) warnAboutArchSections(request.filters.ignored, log);
  }
  warnAboutNamedCases(components, log);
  warnAboutNamedTests(components, request.filters.names, log);
  return { ...setup, components, omissions };
}
