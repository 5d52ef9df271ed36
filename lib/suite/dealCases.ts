// Divides a test's cases into lists by name: by duration, or round-robin if the program cannot take that many names.
import { unlessSetupError } from '../base/errors.js';
import type { Test } from '../model/tests.js';
import type { CaseEstimate } from '../plan/caseTimes.js';
import { divideCases, divideInOrder } from '../plan/divideCases.js';
import type { LoadedComponent } from './suite.js';

export async function dealCases(
  { component, test }: { component: LoadedComponent; test: Test },
  names: readonly string[],
  estimate: CaseEstimate | undefined,
  ways: number,
): Promise<string[][]> {
  const { setupKey, namesThatFit } = component.getProgram(test);
  const areTooMany = namesThatFit && namesThatFit(names) * ways < names.length;
  const listed = areTooMany ? await unlessSetupError(component.getAllCases(test)) : undefined;
  return listed ? divideInOrder(names, listed, ways) : divideCases(names, estimate, ways, setupKey);
}
