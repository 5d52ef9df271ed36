import type { FrameworkReport } from '../../frameworks/program.js';
import type { CaseSelection } from '../../model/cases.js';
import type { RunSettings } from '../../model/settings.js';
import type { CaseTally } from './caseTally.js';

/** How the cases that ran differ from those selected. Undefined if no difference is known. */
export function findWrongCases(
  { observed, severalRuns, ignoredNames }: FrameworkReport,
  selection: CaseSelection | undefined,
  { lastPass }: CaseTally,
  { cases: [wanted = ''] = [], casePosition }: RunSettings,
): string | undefined {
  if (ignoredNames) return 'it ignored the selection of cases, and ran others too';
  if (!observed || severalRuns || !lastPass || selection?.kind !== 'slice' || casePosition === undefined)
    return undefined;
  return lastPass.name === wanted.replaceAll('\\*', '*')
    ? undefined
    : `the case at position ${casePosition} is ${lastPass.name} here, not ${wanted}`;
}
