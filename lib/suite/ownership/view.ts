// Finds which tests of an inner payload are changed by a top payload that includes it.
import { basename } from 'node:path';
import { addToGroup, groupBy, reachable } from '../../base/collections.js';
import type { Exclusion } from '../../model/exclusion.js';
import { type Test, compareTests } from '../../model/tests.js';
import { select } from '../../plan/select.js';
import type { LoadedComponent } from '../suite.js';
import { describeEntry } from './copies.js';

type Substitute = readonly [from: string, to: string];

/** An inner payload's tests, compared with what a top payload lists for them. Methods take the top's entries. */
export class PayloadView {
  private readonly entries = new Map<Test, Test>();
  private readonly altered: ReadonlySet<Test>;
  private relabelled?: ReadonlyMap<Test, Exclusion>;

  constructor(
    top: LoadedComponent,
    readonly inner: LoadedComponent,
    getOriginal: (test: Test) => Test,
  ) {
    const byOriginal = groupBy(inner.tests.toSorted(compareTests), getOriginal);
    for (const test of top.tests) {
      const entry = byOriginal.get(getOriginal(test))?.[0];
      if (entry) this.entries.set(test, entry);
    }
    // A payload may use $ENV{...}, and the two loads may have had different paths there. That is not a change.
    const substitutes = Object.entries(inner.env).flatMap(([name, value]): Substitute[] =>
      value?.includes('/') && value !== top.env[name] ? [[value, top.env[name] ?? '']] : [],
    );
    const differs = (test: Test): boolean => {
      const entry = this.entries.get(test);
      return !entry || !isSameEntry(test, entry, substitutes);
    };
    this.altered = new Set(inner === top ? [] : withTiedTests(top.tests.filter(differs), top.tests));
  }

  findEntry(test: Test): Test | undefined {
    return this.entries.get(test);
  }

  /** Whether the test would run in the inner payload just as in the top one. */
  runsUnaltered(test: Test): boolean {
    return !this.altered.has(test);
  }

  /** Why the inner component leaves the test out, if it does, judged by the labels that the top payload gives it. */
  findExclusion(test: Test): Exclusion | undefined {
    const entry = this.entries.get(test) ?? test;
    if (entry.labels.join(';') === test.labels.join(';')) return this.inner.leftOut.get(entry);
    this.relabelled ??= select([...this.entries.keys()], this.inner.rules, this.inner.criteria).leftOut;
    return this.relabelled.get(test);
  }
}

/** Ignores whether and where each listing found the program, since a profile may change `PATH`. */
export function isSameEntry(top: Test, inner: Test, substitutes: readonly Substitute[] = []): boolean {
  const describe = (test: Test): string =>
    describeEntry(test, (top.command && test.command?.with(0, basename(test.command[0] ?? ''))) ?? []);
  const translate = (own: readonly string[], theirs: readonly string[] = []): string[] =>
    own.map((word) =>
      theirs.includes(word)
        ? word
        : substitutes.reduce((text, [from, to]) => text.split(from).join(to), word),
    );
  const translated = {
    ...inner,
    command: inner.command && translate(inner.command, top.command),
    environment: translate(inner.environment, top.environment),
    environmentModifications: translate(inner.environmentModifications, top.environmentModifications),
  };
  return describe(top) === describe(translated);
}

/** The tests, and those of `all` that a fixture or `DEPENDS` ties to them in either direction. */
function withTiedTests(tests: readonly Test[], all: readonly Test[]): Test[] {
  const awaited = new Set(all.flatMap(({ depends }) => depends));
  const listTies = (test: Test): string[] => [
    ...[...test.fixturesRequired, ...test.fixturesSetup, ...test.fixturesCleanup].map(
      (name) => `fixture ${name}`,
    ),
    ...[...test.depends, test.name].filter((name) => awaited.has(name)).map((name) => `test ${name}`),
  ];
  const members = new Map<string, Test[]>();
  for (const test of all) for (const tie of listTies(test)) addToGroup(members, tie, test);
  const found = reachable<Test | string>(tests, (node) =>
    typeof node === 'string' ? (members.get(node) ?? []) : listTies(node),
  );
  return all.filter((test) => found.has(test));
}
