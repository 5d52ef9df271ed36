// Lists the components' payloads and selects their tests.
import { groupBy } from '../base/collections.js';
import { isInside } from '../base/files.js';
import type { Log } from '../base/inputs.js';
import type { Ctest } from '../ctest/executable.js';
import { type Listing, listTests } from '../ctest/listing.js';
import type { Target } from '../ctest/scratch.js';
import { type Selection, select } from '../plan/select.js';
import { type Test, identify } from '../plan/tests.js';
import { Relations } from '../plan/units.js';
import type { Context } from '../process/context.js';
import { count, listSome } from '../text/phrases.js';
import type { Component, Setup } from './setup.js';

export interface LoadedComponent extends Component, Selection, Omit<Listing, 'tests'> {
  target: Target;
  tests: Test[];
  relations: Relations;
}

export interface Suite extends Setup {
  components: LoadedComponent[];
}

export async function loadSuite(setup: Setup, ctest: Ctest, { supervisor, log }: Context): Promise<Suite> {
  const { request, tier, arch } = setup;
  const components: LoadedComponent[] = [];
  // One after the other: loading may run a payload's programs, and those use the GPU.
  for (const component of setup.components) {
    const target = {
      ctest,
      payload: component.payload,
      env: component.env,
      buildConfig: request.buildConfig,
    };
    const listing = await listTests(target, supervisor, request.listSeconds);
    const tests = identify(component.name, listing.tests, setup.prefix ?? component.payload);
    const selection = select(tests, component.rules, { tier, arch, filters: request.filters });
    components.push({
      ...component,
      ...listing,
      ...selection,
      target,
      tests,
      relations: new Relations(tests),
    });
  }
  if (components.length > 1) leaveOutBorrowedTests(components);
  if (request.components.length === 0) leaveOutSharedTests(components);
  for (const component of components) warnAbout(component, log);
  return { ...setup, components };
}

/** A payload that includes another lists that one's tests too. They belong to the payload that holds them. */
function leaveOutBorrowedTests(components: readonly LoadedComponent[]): void {
  const entries = components.flatMap((component) => component.tests.map((test) => ({ component, test })));
  const borrowed = new Map<Test, string>();
  for (const same of groupBy(entries, ({ test }) => test.name).values()) {
    if (same.length === 1) continue;
    // The deepest payload first, so that it is the one to keep the test.
    same.sort((a, b) => b.component.payload.length - a.component.payload.length);
    for (const { component, test } of same) {
      const owner = same.find(
        (other) =>
          other.component !== component &&
          !borrowed.has(other.test) &&
          JSON.stringify(other.test.command) === JSON.stringify(test.command) &&
          JSON.stringify(other.test.environment) === JSON.stringify(test.environment) &&
          holdsTest(other.component.payload, component.payload, other.test, test),
      );
      if (owner) borrowed.set(test, owner.component.name);
    }
  }
  for (const component of components) handOver(component, (test) => borrowed.get(test));
}

/** Two profiles may describe one payload. In a pool, a test that both select belongs to the first. */
function leaveOutSharedTests(components: readonly LoadedComponent[]): void {
  for (const rivals of groupBy(components, ({ payload }) => payload).values()) {
    const owners = new Map<number, string>();
    for (const component of rivals.length > 1 ? rivals : []) {
      handOver(component, ({ index }) => owners.get(index));
      for (const { index } of component.selected) owners.set(index, component.name);
    }
  }
}

function handOver(component: LoadedComponent, ownerOf: (test: Test) => string | undefined): void {
  for (const test of component.tests) {
    const owner = ownerOf(test);
    if (owner !== undefined) component.leftOut.set(test, `belongs to ${owner}`);
  }
  component.selected = component.selected.filter((test) => ownerOf(test) === undefined);
}

/** Whether the two entries are one test, which lives in `owner` and is only reached from `borrower`. */
function holdsTest(owner: string, borrower: string, own: Test, reached: Test): boolean {
  if (own.workingDirectory !== reached.workingDirectory) return false;
  if (isInside(borrower, owner)) return false;
  return isInside(owner, borrower) || isInside(own.workingDirectory, owner);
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
