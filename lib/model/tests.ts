// Test identities that are the same on every host.
import { groupBy } from '../base/collections.js';
import { compareText } from '../text/order.js';
import type { ListedTest } from './listedTest.js';

export interface TestId {
  component: string;
  name: string;
  /** Counts from 1 among the tests of one name. Absent when the name is unique. */
  occurrence?: number;
}

export interface Test extends ListedTest, TestId {}

/** The cases for which `position % total === index`, as in GoogleTest's sharding. */
export interface Slice {
  index: number;
  total: number;
}

export interface Shard {
  /** From 1. */
  index: number;
  total: number;
}

/** Gives each test its `TestId`. `roots` are the folders whose paths differ between hosts, such as the prefix. */
export function assignTestIds(component: string, listed: readonly ListedTest[], ...roots: string[]): Test[] {
  const tests = listed.map((test): Test => ({ component, occurrence: undefined, ...test }));
  // Tests with the same name are numbered by what they run, since their listing order differs between builds.
  const signature = (test: Test): string =>
    roots.reduce(
      (text, root) => text.replaceAll(root, ''),
      JSON.stringify([test.command, test.workingDirectory, test.labels, test.environment]),
    );
  for (const namesakes of groupBy(tests, ({ name }) => name).values()) {
    if (namesakes.length === 1) continue;
    namesakes.sort((a, b) => compareText(signature(a), signature(b)));
    for (const [position, test] of namesakes.entries()) test.occurrence = position + 1;
  }
  return tests;
}

export function toTestId({ component, name, occurrence }: TestId): TestId {
  return { component, name, occurrence };
}

export function testKey({ component, name, occurrence }: TestId, slice?: Slice): string {
  return `${component}\0${name}\0${occurrence ?? ''}${slice ? `\0${slice.index}/${slice.total}` : ''}`;
}

export function compareTests(a: TestId, b: TestId): number {
  return (
    compareText(a.component, b.component) ||
    compareText(a.name, b.name) ||
    (a.occurrence ?? 0) - (b.occurrence ?? 0)
  );
}

/** The items that the slice holds. `all` has one item for every case of the test. */
export function inSlice<T>(all: readonly T[], { index, total }: Slice): T[] {
  return all.filter((_, position) => position % total === index);
}

/** `ways` slices that together hold exactly the cases of `slice`. */
export function splitSlice({ index, total }: Slice, ways: number): Slice[] {
  return Array.from({ length: ways }, (_, part) => ({ index: index + part * total, total: total * ways }));
}

export function isFixture(test: ListedTest): boolean {
  return test.fixturesSetup.length > 0 || test.fixturesCleanup.length > 0;
}

export function isJudgedByExitCode(test: ListedTest): boolean {
  return !test.willFail && test.passPatterns.length === 0;
}

/** `name (#2) [slice 1/4]`. The occurrence and the slice appear only where they are needed. */
export function displayName({ name, occurrence }: TestId, slice?: Slice): string {
  const namesake = occurrence === undefined ? '' : ` (#${occurrence})`;
  return `${name}${namesake}${slice && slice.total > 1 ? ` [slice ${slice.index + 1}/${slice.total}]` : ''}`;
}
