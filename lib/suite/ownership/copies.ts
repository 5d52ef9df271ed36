// An outer payload that includes an inner one, as by `subdirs()`, lists its tests too. This finds those copies.
import { resolve } from 'node:path';
import { greatest, groupBy, memoize, reachable } from '../../base/collections.js';
import { isInside, realPathIfAny } from '../../base/files.js';
import { type Test, compareTests } from '../../model/tests.js';
import { compareText } from '../../text/order.js';
import type { LoadedComponent } from '../suite.js';

export interface Copies {
  /** For each component, the components that it includes. Keys and lists are both ordered innermost first. */
  inners: Map<LoadedComponent, LoadedComponent[]>;
  /** For each copy, the entry of the payload that defines the test. */
  originals: Map<Test, Test>;
}

export function findCopies(components: readonly LoadedComponent[]): Copies {
  const direct = new Map(
    components.map((outer) => [outer, components.filter((inner) => leadsTo(outer, inner, components))]),
  );
  const below = new Map(
    components.map((outer) => [outer, reachable([outer], (next) => direct.get(next) ?? [])]),
  );
  const height = (component: LoadedComponent): number => below.get(component)?.size ?? 0;
  const ordered = components.toSorted((a, b) => height(a) - height(b) || compareText(a.name, b.name));

  const copies: Copies = { inners: new Map(), originals: new Map() };
  for (const outer of ordered) {
    // If two payloads seem to include each other, neither counts as the inner one.
    const inners = ordered.filter((inner) => below.get(outer)?.has(inner) && height(inner) < height(outer));
    copies.inners.set(outer, inners);
    if (inners.length > 0) matchEntries(outer, inners, copies.originals);
  }
  return copies;
}

/** ctest 4.4 spells a working directory as `subdirs()` led to it, with `..` and symbolic links. */
export const resolveWorkingDirectory = memoize(
  ({ workingDirectory }: Test) => realPathIfAny(workingDirectory) ?? resolve(workingDirectory),
);

/** A test's properties as a string to compare, without the fields that depend on which payload listed it. */
export function describeEntry(test: Test, command = test.command): string {
  const listingFields = { component: undefined, index: undefined, occurrence: undefined };
  // The definition repeats the other fields, with paths as each payload happened to spell them.
  return JSON.stringify({
    ...test,
    ...listingFields,
    definition: undefined,
    // These may be set by any other payload that the top payload includes.
    loadVariables: undefined,
    command,
    workingDirectory: resolveWorkingDirectory(test),
  });
}

const byCommandAndFolder = (test: Test): string =>
  JSON.stringify([test.name, test.command, resolveWorkingDirectory(test)]);
const byCommand = (test: Test): string => JSON.stringify([test.name, test.command]);
const byFolder = (test: Test): string => JSON.stringify([test.name, resolveWorkingDirectory(test)]);

/** Whether `outer` includes `inner`. ctest does not say which file added a test, so a computed link is inferred. */
function leadsTo(outer: LoadedComponent, inner: LoadedComponent, all: readonly LoadedComponent[]): boolean {
  if (outer.target.payload === inner.target.payload) return false;
  if (outer.linked.folders.has(inner.target.payload)) return true;
  if (outer.fromSource || inner.fromSource) return false;
  if (!outer.linked.openEnded || inner.linked.folders.has(outer.payload)) return false;

  const pairs = inner.tests.flatMap((test) =>
    outer.relations
      .named(test.name)
      .filter((other) => byCommandAndFolder(other) === byCommandAndFolder(test))
      .map((other) => ({ test, other })),
  );
  const payloadAround = (folder: string): string | undefined =>
    greatest(
      all.filter(({ payload }) => isInside(folder, payload)),
      ({ payload }) => payload.length,
    )?.payload;
  const ranIn = new Set(
    [...new Set(pairs.map(({ test }) => resolveWorkingDirectory(test)))].map(payloadAround),
  );
  if (!isInside(outer.payload, inner.payload) && ranIn.has(inner.payload)) return true;
  // The link goes the other way.
  if (inner.linked.openEnded && !isInside(inner.payload, outer.payload) && ranIn.has(outer.payload))
    return false;
  // Tests that run outside both payloads could match by coincidence, so every inner test must have an equal copy.
  const equal = pairs.filter(({ test, other }) => describeEntry(test) === describeEntry(other));
  return equal.length > 0 && new Set(equal.map(({ test }) => test)).size === inner.tests.length;
}

/** Pairs copies with originals, strictest key first, so the outer payload's own test of that name stays unpaired. */
function matchEntries(
  outer: LoadedComponent,
  inners: readonly LoadedComponent[],
  originals: Map<Test, Test>,
): void {
  const isUnmatched = (test: Test): boolean => !originals.has(test);
  const sought = new Set(inners.flatMap(({ tests }) => tests.filter(isUnmatched).sort(compareTests)));
  for (const toKey of [describeEntry, byCommandAndFolder, byCommand, byFolder]) {
    const candidates = groupBy(outer.tests.filter(isUnmatched).sort(compareTests), toKey);
    for (const original of sought) {
      const copy = candidates.get(toKey(original))?.shift();
      if (!copy) continue;
      originals.set(copy, original);
      sought.delete(original);
    }
  }

  // A folder that is included by two routes has its tests listed twice.
  const repeats = outer.tests.filter(
    (test) =>
      test.occurrence !== undefined &&
      inners.some(({ target }) => isInside(resolveWorkingDirectory(test), target.payload)),
  );
  const byCommandAndEnvironment = (test: Test): string => byCommandAndFolder(test) + test.environment.join();
  for (const same of groupBy(repeats, byCommandAndEnvironment).values()) {
    const [original] = same.flatMap((test) => originals.get(test) ?? []);
    if (original) for (const test of same.filter(isUnmatched)) originals.set(test, original);
  }
}
