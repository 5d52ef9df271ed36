// Groups tests by ctest's DEPENDS and fixture rules.
import { addToGroup, groupBy, memoize, reachable, unique } from '../base/collections.js';
import { type Test, compareTests, isFixture } from '../model/tests.js';

/** Tests that must run in one batch. */
export interface Unit {
  tests: [Test, ...Test[]];
  /** Set-up and clean-up tests that run wherever these do. Other units may need them too. */
  fixtures: readonly Test[];
}

/** The relations among all tests of one component. */
export class Relations {
  private readonly byName: Map<string, Test[]>;
  private readonly byFixture = new Map<string, Test[]>();

  constructor(tests: readonly Test[]) {
    this.byName = groupBy(tests, ({ name }) => name);
    for (const test of tests) {
      for (const fixture of [...test.fixturesSetup, ...test.fixturesCleanup])
        addToGroup(this.byFixture, fixture, test);
    }
  }

  named(name: string): readonly Test[] {
    return this.byName.get(name) ?? [];
  }

  /** The tests that set up or clean up these fixtures. */
  serving(fixtures: readonly string[]): Test[] {
    return fixtures.flatMap((fixture) => this.byFixture.get(fixture) ?? []);
  }

  /** What ctest adds when it is asked for this test. */
  required(test: Test): Test[] {
    return test.disabled ? [] : this.serving(test.fixturesRequired);
  }

  /** What must run before the test, less the edges that ctest derived to put a clean-up last. */
  dependencies(test: Test): Test[] {
    const cleansUpAfter = (other: Test): boolean =>
      test.fixturesCleanup.some((f) => other.fixturesRequired.includes(f));
    return test.depends.flatMap((name) => this.named(name)).filter((other) => !cleansUpAfter(other));
  }

  /** The tests, with those of `among` that they depend on, directly or through their fixtures' set-up. */
  withDependencies(tests: Iterable<Test>, among: ReadonlySet<Test>): Test[] {
    const follows = (other: Test): boolean => among.has(other) || isFixture(other);
    const found = reachable(tests, (test) => this.dependencies(test).filter(follows));
    return [...found].filter((test) => among.has(test));
  }
}

/** Units in an order that does not depend on the listing's. Each selected test is in one, or is a fixture of some. */
export function formUnits(selected: readonly Test[], relations: Relations, joinNamesakes = false): Unit[] {
  const needsOf = needsAmong(new Set(selected), relations);
  const repeated = new Set<Test>();
  for (const needs of new Set(selected.filter((test) => !isFixture(test)).map(needsOf))) {
    for (const fixture of needs.fixtures) repeated.add(fixture);
  }

  const own = selected.filter((test) => !repeated.has(test)).sort(compareTests);
  const isOwn = new Set(own);
  const groups = new DisjointSets<Test>();
  for (const test of own) {
    for (const other of needsOf(test).companions) if (isOwn.has(other)) groups.join(test, other);
    // Hosts could number namesakes differently. In one shard, each runs once whatever its number.
    if (joinNamesakes && test.occurrence !== undefined) {
      groups.join(test, relations.named(test.name).find((other) => isOwn.has(other)) ?? test);
    }
  }
  // Units with the same needs share one list, so that the planner can weigh it once.
  const repeatedOf = memoize((fixtures: readonly Test[]) =>
    fixtures.filter((fixture) => !isOwn.has(fixture)),
  );
  return [...groupBy(own, (test) => groups.find(test)).values()].map((tests) => {
    const fixtures =
      tests.length === 1
        ? needsOf(tests[0]).fixtures
        : unique(tests.flatMap((test) => needsOf(test).fixtures)).sort(compareTests);
    return { tests, fixtures: repeatedOf(fixtures) };
  });
}

interface Needs {
  /** Sorted. */
  fixtures: readonly Test[];
  /** What must share a batch with the test, unless it can be repeated. */
  companions: readonly Test[];
}

const NO_NEEDS: Needs = { fixtures: [], companions: [] };

function needsAmong(chosen: ReadonlySet<Test>, relations: Relations): (test: Test) => Needs {
  // A test that DEPENDS on a selected fixture gets that fixture, as if it had required it.
  const directFixtures = (test: Test): Test[] => {
    const awaited = test.fixturesCleanup.length > 0 ? [] : relations.dependencies(test);
    const fixtures = awaited.filter((other) => chosen.has(other) && isFixture(other));
    const siblings = relations.serving(fixtures.flatMap((other) => other.fixturesSetup));
    return [...relations.required(test), ...fixtures, ...siblings.filter((other) => chosen.has(other))];
  };
  // Thousands of tests may have the same needs.
  const known = new Map<string, Needs>();
  const needsOf = memoize((test: Test): Needs => {
    const key = JSON.stringify([test.depends, test.fixturesRequired, test.fixturesCleanup, test.disabled]);
    let needs = known.get(key);
    if (!needs) {
      const fixtures = [...reachable(directFixtures(test), directFixtures)].sort(compareTests);
      // What a set-up DEPENDS on runs only once, so everything that needs the set-up has to stay with it.
      const setups = fixtures.filter((fixture) => fixture.fixturesCleanup.length === 0);
      const awaited = [test, ...setups].flatMap((member) => relations.dependencies(member));
      known.set(key, (needs = { fixtures, companions: [...awaited, ...fixtures] }));
    }
    return needs;
  });
  return (test) => (test.depends.length + test.fixturesRequired.length === 0 ? NO_NEEDS : needsOf(test));
}

export function membersOf(units: readonly Unit[]): Test[] {
  return unique(units.flatMap(({ tests, fixtures }) => [...tests, ...fixtures]));
}

class DisjointSets<T> {
  private readonly parents = new Map<T, T>();

  find(member: T): T {
    let current = member;
    for (let parent; (parent = this.parents.get(current)) !== undefined; current = parent) {
      this.parents.set(current, this.parents.get(parent) ?? parent);
    }
    return current;
  }

  join(a: T, b: T): void {
    const [one, other] = [this.find(a), this.find(b)];
    if (one !== other) this.parents.set(one, other);
  }
}
