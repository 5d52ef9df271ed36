// Explains a selection that is empty, or that lacks a test or case which the user named.
import { ExitCode, ExpectedError } from '../base/errors.js';
import { describeExclusion } from '../model/exclusion.js';
import { count, listQuoted, listSome, suggestNearest } from '../text/phrases.js';
import { matchedPatterns } from './cases.js';
import type { LoadedComponent, Suite } from './suite.js';

/** A message for each reason why the selection would prove nothing. Empty if there is none. */
export function findSelectionProblems({ components, request }: Suite): string[] {
  const known = new Set(components.flatMap(({ tests }) => tests.map(({ name }) => name)));
  const problems = [...request.filters.names]
    .filter((name) => !known.has(name))
    .map((name) => `--test: no test is named "${name}".${suggestNearest(name, known)}`);
  problems.push(...caseProblems(components, request.filters.cases ?? []));
  if (problems.length > 0 || components.some(({ selected }) => selected.length > 0)) return problems;
  const reasons = components.map(
    (component) => `${component.name}: ${explainEmpty(component, request.filters.names)}`,
  );
  return [`no test matched. ${reasons.join('\n')}`];
}

export function requireSelection(suite: Suite): void {
  const problems = findSelectionProblems(suite);
  if (problems.length > 0) throw new ExpectedError(problems.join('\n'), ExitCode.unproven);
}

function caseProblems(components: readonly LoadedComponent[], patterns: readonly string[]): string[] {
  const matched = new Set(matchedPatterns(components));
  const missing = patterns.filter((pattern) => !matched.has(pattern));
  if (missing.length === 0) return [];
  const unknown = components
    .flatMap(({ leftOut }) => [...leftOut.values()])
    .filter(({ kind }) => kind === 'cases-unknown');
  const unseen =
    unknown.length > 0 ? ` That leaves aside ${count(unknown.length, 'test')} of no known framework.` : '';
  const names = listQuoted(missing);
  return [`--case: no selected test has a case named ${names}. "list --cases" shows their cases.${unseen}`];
}

function explainEmpty({ emptyTier, leftOut }: LoadedComponent, names: ReadonlySet<string>): string {
  const named = [...leftOut].filter(([test]) => names.has(test.name));
  if (named.length > 0)
    return listSome(
      named.map(([test, reason]) => `"${test.name}" is left out (${describeExclusion(reason)})`),
      3,
    );
  if (leftOut.size > 0 && [...leftOut.values()].every(({ kind }) => kind === 'owned-elsewhere'))
    return 'its tests belong to other components';
  return emptyTier ?? `the filters leave none of its ${count(leftOut.size, 'test')}; "list --why" tells why`;
}
