// Lists the components' payloads and selects their tests.
import { memoize } from '../base/collections.js';
import type { Log } from '../base/inputs.js';
import type { Ctest } from '../ctest/executable.js';
import { listTests } from '../ctest/listing.js';
import { followLinks } from '../discover/payloads.js';
import { programOf } from '../frameworks/index.js';
import type { Test } from '../model/tests.js';
import { select } from '../plan/select.js';
import { Relations } from '../plan/units.js';
import { count, listSome } from '../text/phrases.js';
import { isHandedOver, leaveOutSharedTests, settleOwnership } from './ownership/ownership.js';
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
    components.push({
      ...component,
      ...listing,
      ...selection,
      target,
      linked,
      tests,
      relations: new Relations(tests),
      programOf: memoize((test: Test) => programOf(test, { ...component, seed: setup.seed })),
      narrowed: new Map(),
    });
  }
  if (components.length > 1) settleOwnership(components, criteria, log);
  if (request.components.length === 0) leaveOutSharedTests(components);
  for (const component of components) warnAbout(component, log);
  warnAboutNamedTests(components, request.filters.names, log);
  return { ...setup, components, omissions };
}

function warnAbout({ name, profile, idlePatterns, unavailable }: LoadedComponent, log: Log): void {
  if (idlePatterns.length > 0) {
    const patterns = listSome(idlePatterns.map((pattern) => `"${pattern}"`));
    log.warn(
      { component: name },
      `${name}: no test matches ${patterns} of the profile ${profile?.file ?? ''}`,
    );
  }
  if (unavailable.length > 0) {
    log.warn(
      { component: name },
      `${name}: leaving out ${count(unavailable.length, 'test')} that only another build configuration has ` +
        `(${listSome(unavailable, 3)}); --build-config chooses one`,
    );
  }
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
      if (names.has(name) && !running.has(name) && !isHandedOver(reason))
        log.warn({ component }, `${component}: --test names "${name}", which is left out (${reason})`);
    }
  }
}
