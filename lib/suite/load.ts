// Lists the components' payloads and selects their tests.
import { memoize } from '../base/collections.js';
import { listDeclaredDepends } from '../ctest/declaredDepends.js';
import type { Ctest } from '../ctest/executable.js';
import { listTests } from '../ctest/listing.js';
import { findIgnored } from '../discover/ignoreList.js';
import { followLinks } from '../discover/payloads.js';
import { programOf } from '../frameworks/index.js';
import type { Test } from '../model/tests.js';
import { Relations } from '../plan/relations.js';
import { linesFor, select } from '../plan/select.js';
import { narrowToCases } from './cases.js';
import { refuseUnappliedLines, warnAboutArchSections, warnAboutIdleLines } from './idleLines.js';
import { leaveOutSharedTests, settleOwnership } from './ownership/ownership.js';
import { type LoadContext, preparePayload } from './prepare.js';
import type { Setup } from './setup.js';
import type { LoadedComponent, Suite } from './suite.js';
import {
  reportUnavailable,
  warnAboutIdlePatterns,
  warnAboutNamedCases,
  warnAboutNamedTests,
  warnAboutPassedOverVariant,
} from './warnings.js';

/** With `isPart`, the pool has further components, and an ignore list's other lines may be meant for those. */
export async function loadSuite(
  setup: Setup,
  ctest: Ctest,
  context: LoadContext,
  { isPart = false } = {},
): Promise<Suite> {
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
      matchedCases: new Map(),
      keptCases: new Set(),
      narrowed: new Map(),
      leftOutCases: new Map(),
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
  if (!isPart) {
    refuseUnappliedLines(idleLines, components);
    warnAboutIdleLines(idleLines, components, log);
    if (arch === undefined) warnAboutArchSections(request.filters.ignored, log);
  }
  warnAboutNamedCases(components, log);
  warnAboutNamedTests(components, request.filters.names, log);
  return { ...setup, components, omissions };
}
