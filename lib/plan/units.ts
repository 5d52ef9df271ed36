// Groups tests by ctest's DEPENDS and fixture rules.
import { addToGroup, groupBy, reachable } from '../base/collections.js';
import { type Test, compareTests, isFixture } from './tests.js';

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
  const chosen = new Set(selected);
  // A test that DEPENDS on a selected fixture gets that fixture, as if it had required it.
  const needs = (test: Test): Test[] => {
    const awaited = test.fixturesCleanup.length > 0 ? [] : relations.dependencies(test);
    const fixtures = awaited.filter((other) => chosen.has(other) && isFixture(other));
    const cleanups = relations
      .serving(fixtures.flatMap((other) => other.fixturesSetup))
      .filter((o) => chosen.has(o));
    return [...relations.required(test), ...fixtures, ...cleanups];
  };
  const fixturesOf = (tests: readonly Test[]): Set<Test> => reachable(tests.flatMap(needs), needs);

  const repeated = fixturesOf(selected.filter((test) => !isFixture(test)));
  const own = selected.filter((test) => !repeated.has(test)).sort(compareTests);
  const groups = new DisjointSets(own);
  for (const test of own) {
    // What a set-up DEPENDS on runs only once, so everything that needs the set-up has to stay with it.
    const setups = [...fixturesOf([test])].filter((fixture) => fixture.fixturesCleanup.length === 0);
    for (const other of [test, ...setups].flatMap((member) => relations.dependencies(member)))
      groups.join(test, other);
    for (const other of relations.required(test)) groups.join(test, other);
    // Hosts could number namesakes differently. In one shard, each runs once whatever its number.
    if (joinNamesakes && test.occurrence !== undefined) {
      groups.join(test, relations.named(test.name).find((other) => groups.has(other)) ?? test);
    }
  }
  return [...groupBy(own, (test) => groups.find(test)).values()].map((tests) => ({
    tests,
    fixtures: [...fixturesOf(tests)]
      .filter((fixture) => groups.find(fixture) !== groups.find(tests[0]))
      .sort(compareTests),
  }));
}

export function membersOf(units: readonly Unit[]): Test[] {
  return [...new Set(units.flatMap(({ tests, fixtures }) => [...tests, ...fixtures]))];
}

class DisjointSets<T> {
  private readonly parents: Map<T, T>;

  constructor(members: readonly T[]) {
    this.parents = new Map(members.map((member) => [member, member]));
  }

  has(member: T): boolean {
    return this.parents.has(member);
  }

  find(member: T): T {
    let current = member;
    for (let parent; (parent = this.parents.get(current) ?? current) !== current; current = parent) {
      this.parents.set(current, this.parents.get(parent) ?? parent);
    }
    return current;
  }

  /** Does nothing for an outsider. */
  join(a: T, b: T): void {
    if (this.has(a) && this.has(b)) this.parents.set(this.find(a), this.find(b));
  }
}
