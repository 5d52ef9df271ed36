// Finds DEPENDS on tests that will not run. DEPENDS only orders tests: ctest does not add them to the selection.
import { describeExclusion } from '../../model/exclusion.js';
import type { Test } from '../../model/tests.js';
import { type SetupProblem, warningProblem } from '../../preflight/problem.js';
import type { LoadedComponent } from '../../suite/suite.js';
import { collectProblems } from './collectProblems.js';

/** `running` holds the selected tests and the fixtures that ctest adds to them. */
export function checkDepends(
  { relations, leftOut }: LoadedComponent,
  running: ReadonlySet<Test>,
): SetupProblem[] {
  const tests = [...running].filter(({ disabled, depends }) => !disabled && depends.length > 0);
  const whyLeftOut = (test: Test): string => {
    const exclusion = leftOut.get(test);
    return exclusion ? describeExclusion(exclusion) : 'left out';
  };
  return collectProblems(
    tests.map((test) => ({ test })),
    ({ test }) => [
      ...test.depends
        .filter((name) => relations.named(name).length === 0)
        .map((name) =>
          warningProblem(
            'depends',
            `DEPENDS names ${JSON.stringify(name)}, and there is no such test`,
            'Correct the name, or install that test.',
          ),
        ),
      // A clean-up only has to come last; it needs nothing of the tests before it.
      ...(test.fixturesCleanup.length > 0 ? [] : relations.dependencies(test))
        .filter((other) => !running.has(other))
        .map((other) =>
          warningProblem(
            'depends',
            `DEPENDS names ${JSON.stringify(other.name)}, which is not selected (${whyLeftOut(other)})`,
            'Select it too, or make it a fixture, which ctest adds by itself.',
          ),
        ),
    ],
  );
}
