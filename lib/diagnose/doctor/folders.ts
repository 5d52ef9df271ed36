// Checks that a payload's subdirs() exist, and that its tests' working directories are writable.
import { join } from 'node:path';
import { groupBy, reachable, unique } from '../../base/collections.js';
import { isInside, isReadOnly } from '../../base/files.js';
import { MAKE_WRITABLE, TEST_FILE, isPayload, readLinks, realPayloads } from '../../discover/payloads.js';
import type { Test } from '../../model/tests.js';
import { type SetupProblem, warningProblem } from '../../preflight/problem.js';
import { checkPayloadIsWritable } from '../../preflight/writable.js';
import { expectedOutputs } from '../../run/execution/passChecks.js';
import type { Component } from '../../suite/setup.js';
import { listSome } from '../../text/phrases.js';

export function checkSubdirs(payload: string): SetupProblem[] {
  const problems: SetupProblem[] = [];
  reachable([payload], (folder) => {
    const { targets } = readLinks(folder);
    const dangling = targets.filter((target) => !isPayload(target));
    if (dangling.length > 0) {
      problems.push(
        warningProblem(
          'subdirs',
          `subdirs() in ${join(folder, TEST_FILE)} leads to no test file in ${listSome(dangling)}; ctest passes over that in silence`,
          'Install the tests that belong there, or remove the line if there are none.',
        ),
      );
    }
    return realPayloads(targets);
  });
  return problems;
}

/** A read-only folder is an error only if the profile says that tests write, by `writesToPayload` or `outputs`. */
export function checkWritable(component: Component, tests: readonly Test[]): SetupProblem[] {
  const { payload, rules } = component;
  const unwritable = checkPayloadIsWritable(component);
  if (unwritable) return [unwritable];

  const byFolder = groupBy(tests, ({ workingDirectory }) => workingDirectory);
  const inReadOnly = [...byFolder].flatMap(([folder, same]) => (isReadOnly(folder) ? same : []));
  const inPayload = ({ workingDirectory }: Test): boolean => isInside(workingDirectory, payload);
  const writers = inReadOnly.filter(
    (test) =>
      (rules.writesToPayload === true && inPayload(test)) || expectedOutputs(test, component).length > 0,
  );
  if (writers.length > 0) return [readOnlyProblem('error', writers, 'tests write there', MAKE_WRITABLE)];

  const unknown = rules.writesToPayload === undefined ? inReadOnly.filter(inPayload) : [];
  const remedy = `${MAKE_WRITABLE} If they write nothing, say "writesToPayload: false" in the profile.`;
  return unknown.length > 0
    ? [readOnlyProblem('warning', unknown, 'tests that write a file there will fail', remedy)]
    : [];
}

function readOnlyProblem(
  severity: SetupProblem['severity'],
  tests: readonly Test[],
  effect: string,
  remedy: string,
): SetupProblem {
  const folders = unique(tests.map(({ workingDirectory }) => workingDirectory));
  const cause = `${listSome(folders, 3)} ${folders.length === 1 ? 'is' : 'are'} read-only, and ${effect}`;
  return { severity, check: 'read-only', cause, remedy, tests: tests.map(({ name }) => name) };
}
