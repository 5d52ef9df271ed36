// Gives a test that several components list to one of them.
import { addToGroup, groupBy } from '../../base/collections.js';
import type { Log } from '../../base/inputs.js';
import type { Exclusion } from '../../model/exclusion.js';
import { type Test, compareTests } from '../../model/tests.js';
import { listSome } from '../../text/phrases.js';
import type { LoadedComponent } from '../suite.js';
import { findCopies, resolveWorkingDirectory } from './copies.js';
import { PayloadView, isSameEntry } from './view.js';

/** How a test would run according to one top payload, which is a payload that no other includes. */
interface OwnershipClaim {
  /** The entry to run. */
  test: Test;
  /** The top payload changes the test, so the entry to run is not the owner's. */
  altered: boolean;
  /** Why it is left out. */
  reason?: Exclusion;
}

/**
 * A test is selected by its owner: the innermost component that lists it and has a profile, or else the innermost.
 * It also runs in the owner, unless an outer payload changes it. It then runs in that outer payload.
 */
export function settleOwnership(components: readonly LoadedComponent[], log: Log): void {
  const { inners, originals } = findCopies(components);
  if (originals.size === 0) return;
  const getOriginal = (test: Test): Test => originals.get(test) ?? test;

  const claims = new Map<Test, OwnershipClaim[]>();
  const claimed = new Set<Test>();
  for (const [top, below] of [...inners].reverse()) {
    const views =
      below.length === 0 ? [] : [...below, top].map((inner) => new PayloadView(top, inner, getOriginal));
    for (const test of top.tests.filter((copy) => originals.has(copy) && !claimed.has(copy))) {
      const chain = views.filter((view) => view.findEntry(test));
      for (const view of chain) claimed.add(view.findEntry(test) ?? test);
      const claim = claimFor(test, chain);
      if (claim) addToGroup(claims, getOriginal(test), claim);
    }
  }

  const disputes = new Map<string, string[]>();
  const winners = new Map(
    [...claims].map(([original, rivals]) => [original, chooseClaims(rivals, disputes)]),
  );
  for (const [parties, names] of disputes)
    log.warn(`${parties} give different properties to ${listSome(names, 3)}; only the former's are used`);
  for (const component of components) {
    reselect(component, (test) => {
      const kept = winners.get(getOriginal(test));
      if (!kept) return component.leftOut.get(test);
      const claim = kept.find((candidate) => candidate.test === test);
      return claim ? claim.reason : ownedBy(kept[0]?.test.component ?? '');
    });
  }

  // If several profiles describe one payload, only one was matched with the outer entries. Apply its result to all.
  for (const rivals of groupBy(components, ({ target }) => target.payload).values()) {
    if (rivals.length === 1) continue;
    const moved = new Map<number, Exclusion>();
    for (const test of rivals.flatMap(({ tests }) => tests)) {
      const claim = winners.get(test)?.find(({ altered, reason }) => altered && reason === undefined);
      if (claim) moved.set(test.index, ownedBy(claim.test.component));
    }
    for (const rival of rivals) reselect(rival, (test) => moved.get(test.index) ?? rival.leftOut.get(test));
  }
}

/** Two profiles may describe one payload. In a pool, a test that both select belongs to the first. */
export function leaveOutSharedTests(components: readonly LoadedComponent[]): void {
  for (const rivals of groupBy(components, ({ target }) => target.payload).values()) {
    const owners = new Map<number, Exclusion>();
    for (const component of rivals.length > 1 ? rivals : []) {
      reselect(component, (test) => owners.get(test.index) ?? component.leftOut.get(test));
      for (const { index } of component.selected) owners.set(index, ownedBy(component.name));
    }
  }
}

function ownedBy(component: string): Exclusion {
  return { kind: 'owned-elsewhere', component };
}

/** `chain` holds the components that list the test, from the innermost to the top. */
function claimFor(test: Test, chain: readonly PayloadView[]): OwnershipClaim | undefined {
  const owner = chain.find(({ inner }) => inner.profile) ?? chain[0];
  const runner = owner && chain.slice(chain.indexOf(owner)).find((view) => view.runsUnaltered(test));
  const entry = runner?.findEntry(test);
  if (!owner || !runner || !entry) return undefined;
  const veto = runner.inner.leftOut.get(entry);
  return {
    test: entry,
    altered: runner !== owner,
    reason: veto?.kind === 'profile' ? veto : owner.findExclusion(test),
  };
}

/** One claim for each working directory: a file that is included from two folders defines two tests. */
function chooseClaims(claims: readonly OwnershipClaim[], disputes: Map<string, string[]>): OwnershipClaim[] {
  // A claim that would run comes first, so that one parent's labels cannot hide the test from another's tier.
  const rank = ({ test, altered, reason }: OwnershipClaim): number =>
    (reason === undefined ? 0 : 4) + (test.disabled ? 2 : 0) + (altered ? 0 : 1);
  const ranked = claims.toSorted((a, b) => rank(a) - rank(b) || compareTests(a.test, b.test));
  return [...groupBy(ranked, ({ test }) => resolveWorkingDirectory(test)).values()].map(
    ([first, ...others]) => {
      const rival = others.find(
        ({ test, altered, reason }) => altered && reason === undefined && !isSameEntry(test, first.test),
      );
      if (rival) addToGroup(disputes, `${first.test.component} and ${rival.test.component}`, first.test.name);
      return first;
    },
  );
}

function reselect(component: LoadedComponent, getExclusion: (test: Test) => Exclusion | undefined): void {
  const reasons = component.tests.map((test) => [test, getExclusion(test)] as const);
  component.selected = reasons.flatMap(([test, reason]) => (reason === undefined ? [test] : []));
  component.leftOut = new Map(
    reasons.flatMap(([test, reason]) => (reason === undefined ? [] : [[test, reason]])),
  );
  const holdsNone = reasons.length > 0 && reasons.every(([, reason]) => reason?.kind === 'owned-elsewhere');
  if (component.selected.length > 0 || holdsNone) component.emptyTier = undefined;
}
