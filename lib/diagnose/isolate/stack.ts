// A stack is one side of `isolate`: a prefix, with the test to examine and all that has to run with it.
import { reachable, unique } from '../../base/collections.js';
import { ExitCode, ExpectedError, UsageError } from '../../base/errors.js';
import { generateResourceSpec } from '../../ctest/resourceSpec.js';
import type { Test } from '../../model/tests.js';
import type { Supervisor } from '../../process/supervisor.js';
import { findSelectionProblems } from '../../suite/selectionProblems.js';
import type { LoadedComponent, Suite } from '../../suite/suite.js';
import { listSome } from '../../text/phrases.js';

export const SIDES = ['good', 'bad'] as const;
export type StackName = (typeof SIDES)[number];

export interface Stack {
  side: StackName;
  prefix: string;
  component: LoadedComponent;
  test: Test;
  /** As `--case` gave them. */
  cases?: readonly string[];
  /** The test, its fixtures, and what they depend on. */
  members: Test[];
  resourceSpecFile?: string;
}

export type StackPair = Record<StackName, Stack>;

export function opposite(side: StackName): StackName {
  return side === 'good' ? 'bad' : 'good';
}

export function bySide<T>(compute: (side: StackName) => T): Record<StackName, T> {
  return { good: compute('good'), bad: compute('bad') };
}

export async function formStack(side: StackName, suite: Suite, supervisor: Supervisor): Promise<Stack> {
  const found = suite.components.flatMap((component) =>
    component.selected.map((test) => ({ component, test })),
  );
  const [first, second] = found;
  if (!first || suite.prefix === undefined)
    throw new ExpectedError(
      `in the --${side} prefix: ${findSelectionProblems(suite).join('\n')}`,
      ExitCode.unproven,
    );
  const { component, test } = first;
  if (second && !suite.request.settings.tests) {
    const names = listSome(found.map((entry) => entry.test.name));
    throw new UsageError(
      `--case: several tests of the --${side} prefix have such a case (${names}). Choose one with --test.`,
    );
  }
  if (second) {
    const owners = unique(found.map((entry) => entry.component.name));
    const remedy =
      owners.length > 1 ? `Name one component: ${listSome(owners)}.` : 'Choose one with --occurrence.';
    throw new UsageError(
      `--test: the --${side} prefix has ${found.length} tests named "${test.name}". ${remedy}`,
    );
  }

  const { relations } = component;
  const members = [
    ...reachable([test], (member) => [
      ...relations.required(member),
      ...relations.dependencies(member),
      ...relations.serving(member.fixturesSetup),
    ]),
  ];
  // ctest runs nothing when it is given a spec and a test that generates one.
  const resourceSpecFile = component.tests.some(({ generatesResourceSpec }) => generatesResourceSpec)
    ? undefined
    : await generateResourceSpec(component.target, supervisor, suite.request.listSeconds);
  return {
    side,
    prefix: suite.prefix,
    component,
    test,
    cases: suite.request.settings.cases,
    members,
    resourceSpecFile,
  };
}
