// Groups tests by ctest's DEPENDS and fixture rules.
import { addToGroup, groupBy, memoize, reachable, unique } from '../base/collections.js';
import { type Test, compareTests, isFixture } from '../model/tests.js';
import type { Relations } from './relations.js';

/** Tests that must run in one batch. */
export interface Unit {
  tests: [Test, ...Test[]];
  /** Set-up and clean-up tests that run wherever `tests` do. Other units may need them too. */
  fixtures: readonly Test[];
}

/**
 * The users of a longer chain of fixtures stay in one unit. Repeating the chain for each would gain little, and
 * the plan would grow with the square of its length.
 */
const LONGEST_REPEATED_CHAIN = 32;

const NONE: readonly Test[] = [];

/**
 * Each selected test is in exactly one unit, or is a fixture of one or more. The order does not depend on the listing.
 * Tests of the same name share a unit with `joinsSameNames`, and a fixture's users do without `repeatsFixtures`.
 */
export function formUnits(
  selected: readonly Test[],
  relations: Relations,
  joinsSameNames = false,
  repeatsFixtures = true,
): Unit[] {
  const running = relations.withFixtures(selected);
  const cachedNeeds = cacheNeeds(running, relations);
  // A fixture is repeated wherever an ordinary test needs it. A fixture that none needs counts as an ordinary test.
  const repeated = reachable(
    unique(selected.filter((test) => !isFixture(test)).map(cachedNeeds)).flat(),
    cachedNeeds,
  );
  const own = selected.filter((test) => !isFixture(test) || !repeated.has(test)).sort(compareTests);
  const isOwn = new Set(own);
  const getNeeds = (test: Test): readonly Test[] =>
    test.fixturesCleanup.length > 0 && isOwn.has(test)
      ? [...cachedNeeds(test), ...relations.undoneBy(test).filter((setUp) => running.has(setUp))]
      : cachedNeeds(test);

  const fixtures = [...running].filter((test) => !isOwn.has(test));
  const unrepeated = repeatsFixtures ? findDeepFixtures(fixtures, relations) : fixtures;
  const groups = joinWithDependents([...own, ...unrepeated], running, getNeeds);
  // Hosts could number tests of the same name differently. Kept in one shard, each still runs exactly once.
  for (const test of joinsSameNames ? own : []) {
    if (test.occurrence !== undefined)
      groups.join(test, relations.named(test.name).find((other) => isOwn.has(other)) ?? test);
  }

  // Units with the same needs share one list, so that the planner can weigh it once.
  const fixturesFor = memoize((needs: readonly Test[]): readonly Test[] =>
    [...reachable(needs, (test) => (isOwn.has(test) ? NONE : getNeeds(test)))]
      .filter((test) => !isOwn.has(test))
      .sort(compareTests),
  );
  return [...groupBy(own, (test) => groups.find(test)).values()].map((tests) => ({
    tests,
    fixtures: fixturesFor(tests.length === 1 ? getNeeds(tests[0]) : unique(tests.map(getNeeds)).flat()),
  }));
}

/** `Relations.needs` with a cache: thousands of tests may have the same needs, and they get the same array. */
function cacheNeeds(running: ReadonlySet<Test>, relations: Relations): (test: Test) => readonly Test[] {
  const known = new Map<string, readonly Test[]>();
  const getNeeds = memoize((test: Test): readonly Test[] => {
    if (test.fixturesCleanup.length > 0) return relations.needs(test, running);
    const key = `${test.depends.join('\0')}\0\0${test.fixturesRequired.join('\0')}\0\0${String(test.disabled)}`;
    const needs = known.get(key) ?? relations.needs(test, running);
    known.set(key, needs);
    return needs;
  });
  return (test) => (test.depends.length + test.fixturesRequired.length === 0 ? NONE : getNeeds(test));
}

/** Joins each test of `once`, which must not be repeated, with all tests that need it directly or through fixtures. */
function joinWithDependents(
  once: readonly Test[],
  running: ReadonlySet<Test>,
  getNeeds: (test: Test) => readonly Test[],
): DisjointSets<Test> {
  const neededBy = new Map<Test, Test[]>();
  for (const test of running) for (const need of getNeeds(test)) addToGroup(neededBy, need, test);
  const groups = new DisjointSets<Test>();
  for (const test of reachable(
    once.filter((test) => neededBy.has(test)),
    (need) => neededBy.get(need) ?? NONE,
  ))
    for (const other of neededBy.get(test) ?? NONE) groups.join(other, test);
  return groups;
}

/** The fixtures that depend on a chain of at least `LONGEST_REPEATED_CHAIN` other fixtures. */
function findDeepFixtures(fixtures: readonly Test[], relations: Relations): Test[] {
  const dependencies = memoize((test: Test) => relations.dependencies(test));
  let deep = [...fixtures];
  for (let depth = 0; depth < LONGEST_REPEATED_CHAIN && deep.length > 0; depth++) {
    const reached = new Set(deep);
    deep = deep.filter((test) => dependencies(test).some((other) => reached.has(other)));
  }
  return deep;
}

export function listMembers(units: readonly Unit[]): Test[] {
  return unique(units.flatMap(({ tests, fixtures }) => [...tests, ...fixtures]));
}

/** Union-find. */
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
