// How the tests of one component are tied together by DEPENDS and fixtures.
import { addToGroup, groupBy, reachable } from '../base/collections.js';
import { type Test, isFixture } from '../model/tests.js';

export class Relations {
  private readonly byName: Map<string, Test[]>;
  private readonly setUps = new Map<string, Test[]>();
  private readonly cleanUps = new Map<string, Test[]>();
  private readonly users = new Map<string, Test[]>();

  constructor(
    private readonly tests: readonly Test[],
    /** Fixtures that never run, even for a test that requires them. */
    private readonly barred: ReadonlySet<Test> = new Set(),
  ) {
    this.byName = groupBy(tests, ({ name }) => name);
    for (const test of tests.filter((candidate) => !this.barred.has(candidate))) {
      for (const fixture of test.fixturesSetup) addToGroup(this.setUps, fixture, test);
      for (const fixture of test.fixturesCleanup) addToGroup(this.cleanUps, fixture, test);
      for (const fixture of test.disabled ? [] : test.fixturesRequired) addToGroup(this.users, fixture, test);
    }
  }

  /** A copy in which the fixtures that `isKept` rejects are barred too. */
  keepingFixtures(isKept: (fixture: Test) => boolean): Relations {
    const barred = this.tests.filter((test) => isFixture(test) && (this.barred.has(test) || !isKept(test)));
    return new Relations(this.tests, new Set(barred));
  }

  named(name: string): readonly Test[] {
    return this.byName.get(name) ?? [];
  }

  /** The tests that set up or clean up these fixtures. */
  serving(fixtures: readonly string[]): Test[] {
    return [...lookUp(this.setUps, fixtures), ...lookUp(this.cleanUps, fixtures)];
  }

  /** The set-ups and clean-ups that ctest adds when it is asked for this test. */
  required(test: Test): Test[] {
    return test.disabled ? [] : this.serving(test.fixturesRequired);
  }

  /** The tests, and the fixtures that ctest adds to them. */
  withFixtures(tests: Iterable<Test>): Set<Test> {
    // Thousands of tests may require the same fixture, so each fixture is looked up only once.
    const seen = new Set<string>();
    return reachable(tests, (test) => {
      const fixtures = test.disabled ? [] : test.fixturesRequired.filter((fixture) => !seen.has(fixture));
      for (const fixture of fixtures) seen.add(fixture);
      return fixtures.length > 0 ? this.serving(fixtures) : [];
    });
  }

  /** What the test DEPENDS on and the set-ups that it requires. */
  dependencies(test: Test): Test[] {
    const setUps = test.disabled ? [] : lookUp(this.setUps, test.fixturesRequired);
    const named = lookUp(this.byName, test.depends).filter((other) => !this.barred.has(other));
    return [...new Set([...named, ...setUps])];
  }

  /** The set-ups that a clean-up undoes. */
  undoneBy(test: Test): Test[] {
    return lookUp(this.setUps, test.fixturesCleanup);
  }

  /** The tests that a clean-up waits for because they require its fixture. */
  cleanedUpBy(test: Test): Test[] {
    return lookUp(this.users, test.fixturesCleanup);
  }

  /** The tests that ctest orders before this test, if they are selected. */
  before(test: Test): Test[] {
    return [...this.dependencies(test), ...this.undoneBy(test), ...this.cleanedUpBy(test)];
  }

  /** The tests that must share this test's batch for it to behave as in plain ctest, given that only `running` run. */
  needs(test: Test, running: ReadonlySet<Test>): Test[] {
    const required = new Set(this.required(test));
    const awaited = this.dependencies(test).filter((other) => running.has(other) && !required.has(other));
    const companions = awaited.flatMap((other) => [
      // A set-up without its clean-up would leave something behind, and a clean-up alone would find nothing to undo.
      ...this.serving([...other.fixturesSetup, ...other.fixturesCleanup]),
      // Depending on a clean-up implies depending on its fixture's users. Between clean-ups, DEPENDS only sets order.
      ...(test.fixturesCleanup.length > 0 ? [] : this.cleanedUpBy(other)),
    ]);
    return [...required, ...awaited, ...companions.filter((other) => running.has(other))];
  }
}

function lookUp(groups: ReadonlyMap<string, readonly Test[]>, keys: readonly string[]): Test[] {
  return keys.flatMap((key) => groups.get(key) ?? []);
}
