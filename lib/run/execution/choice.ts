// Which of its work item's cases one process is given.
import { unlessSetupError } from '../../base/errors.js';
import type { CaseSelection } from '../../model/cases.js';
import { type Test, inSlice } from '../../model/tests.js';
import { type WorkItem, getCaseSelection } from '../schedule/workItem.js';

export interface CaseChoice {
  selection?: CaseSelection;
  /** How many names did not fit in one process, and were left out. */
  overflow: number;
  /** The program could not be given its slice, so it runs all cases. */
  ranWhole?: boolean;
}

export async function chooseCases(item: WorkItem, test: Test): Promise<CaseChoice> {
  const program = item.component.getProgram(test);
  const list = (): Promise<readonly string[] | undefined> =>
    unlessSetupError(item.component.getAllCases(test));
  let selection = getCaseSelection(item, test);
  // Slicing has turned out to disturb the program, so select the same cases by name.
  if (selection?.kind === 'slice' && selection.slice.total > 1 && program.framework && !program.takesSlices) {
    const all = program.takesNames ? await list() : undefined;
    if (!all) return { overflow: 0, ranWhole: true };
    selection = { kind: 'names', names: inSlice(all, selection.slice) };
  }
  if (selection?.kind !== 'names') return { selection, overflow: 0 };
  const { names } = selection;
  const fitting = program.namesThatFit?.(names) ?? names.length;
  if (fitting === names.length || ((await list()) && program.canAbbreviate?.(names)))
    return { selection, overflow: 0 };
  return { selection: { kind: 'names', names: names.slice(0, fitting) }, overflow: names.length - fitting };
}
