// The profiles' cheap checks, made before any payload is loaded.
import { SetupError } from '../base/errors.js';
import type { Context } from '../process/context.js';
import type { Supervisor } from '../process/supervisor.js';
import type { Component, Setup } from '../suite/setup.js';
import { type Observation, isProblem } from './problem.js';
import { checkMpi } from './mpi.js';
import { checkDefaultPython, checkPythonChoice, findPythonDemand } from './pythonNeeds.js';
import { checkPayloadIsWritable } from './writable.js';

export async function requirePreconditions(setup: Setup, context: Context): Promise<void> {
  const unmet = await findUnmetPreconditions(setup, context);
  if (unmet !== undefined)
    throw new SetupError(`${unmet}\nNo test was run. --no-preflight skips these checks.`);
}

/** One message that lists every unmet precondition, or undefined if there is none. Warnings are only logged. */
export async function findUnmetPreconditions(
  { components }: Setup,
  { supervisor, log }: Context,
): Promise<string | undefined> {
  const results = await Promise.all(
    components.map(async (component) => {
      const observations = await Promise.all([
        checkPythonNeeds(component, supervisor),
        checkMpi(component, supervisor),
      ]);
      return [checkPayloadIsWritable(component) ?? [], ...observations]
        .flat()
        .filter(isProblem)
        .map((problem) => ({ component: component.name, ...problem }));
    }),
  );
  const unmet: string[] = [];
  for (const { component, severity, cause, remedy } of results.flat()) {
    if (severity === 'error') unmet.push(`${component}: ${cause}\n${remedy}`);
    else log.warn({ component }, `${component}: ${cause}\n${remedy}`);
  }
  return unmet.length > 0 ? `unmet precondition: ${unmet.join('\n')}` : undefined;
}

async function checkPythonNeeds(component: Component, supervisor: Supervisor): Promise<Observation[]> {
  const versionProblem = checkPythonChoice(component);
  if (versionProblem) return [versionProblem];
  const demand = findPythonDemand(component);
  return demand && !demand.waived ? checkDefaultPython(component, demand, supervisor) : [];
}
