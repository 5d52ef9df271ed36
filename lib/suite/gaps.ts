// Tells when a selection could prove nothing.
import { ExitCode, ExpectedError } from '../base/errors.js';
import { count, listSome, suggestNearest } from '../text/phrases.js';
import { isHandedOver } from './ownership/ownership.js';
import type { LoadedComponent, Suite } from './suite.js';

/** Why the selection proves nothing: it is empty, or `--test` names a test that does not exist. */
export function selectionGaps({ components, request }: Suite): string[] {
  const known = new Set(components.flatMap(({ tests }) => tests.map(({ name }) => name)));
  const gaps = [...request.filters.names]
    .filter((name) => !known.has(name))
    .map((name) => `--test: no test is named "${name}".${suggestNearest(name, known)}`);
  if (gaps.length > 0 || components.some(({ selected }) => selected.length > 0)) return gaps;
  const reasons = components.map(
    (component) => `${component.name}: ${explainEmpty(component, request.filters.names)}`,
  );
  return [`no test matched. ${reasons.join('\n')}`];
}

export function requireSelection(suite: Suite): void {
  const gaps = selectionGaps(suite);
  if (gaps.length > 0) throw new ExpectedError(gaps.join('\n'), ExitCode.unproven);
}

function explainEmpty({ emptyTier, leftOut }: LoadedComponent, names: ReadonlySet<string>): string {
  const named = [...leftOut].filter(([test]) => names.has(test.name));
  if (named.length > 0)
    return listSome(
      named.map(([test, reason]) => `"${test.name}" is left out (${reason})`),
      3,
    );
  if (leftOut.size > 0 && [...leftOut.values()].every(isHandedOver))
    return 'its tests belong to other components';
  return emptyTier ?? `the filters leave none of its ${count(leftOut.size, 'test')}; "list --why" tells why`;
}
