// Whether an interpreter is what a component's profile asks for.
import { join } from 'node:path';
import { findOnPath, statIfAny } from '../base/files.js';
import {
  type PythonCommand,
  describeProbe,
  meetsMinimum,
  probePython,
} from '../environment/python/interpreter.js';
import type { Supervisor } from '../process/supervisor.js';
import type { Component } from '../suite/setup.js';
import { type SetupProblem, type Observation, errorProblem, fact } from './problem.js';
import { checkRequirements } from './requirements.js';

export interface PythonDemand {
  minimum?: string;
  /** The requirement files that exist. */
  files: string[];
  /** The profile names requirement files and the payload has none, as in a frozen build. */
  waived: boolean;
}

export function findPythonDemand({ rules, payload }: Component): PythonDemand | undefined {
  const needs = rules.requires?.python;
  if (!needs) return undefined;
  const files = existingPayloadFiles(payload, needs.requirementFiles ?? []);
  return {
    minimum: needs.minimum,
    files,
    waived: needs.requirementFiles !== undefined && files.length === 0,
  };
}

export function existingPayloadFiles(payload: string, names: readonly string[]): string[] {
  return names.map((name) => join(payload, name)).filter((file) => statIfAny(file));
}

/** Reports an error if none of the interpreters given to `--python` is suitable. */
export function checkPythonChoice({ python }: Component): SetupProblem | undefined {
  if (python?.versionProblem === undefined) return undefined;
  return errorProblem('python', python.versionProblem, 'Pass --python an interpreter that is new enough.');
}

/** Checks the `python3` on the component's PATH. */
export async function checkDefaultPython(
  { env, payload }: Component,
  demand: PythonDemand,
  supervisor: Supervisor,
): Promise<Observation[]> {
  const file = findOnPath('python3', env.PATH);
  if (file !== undefined) return checkPython({ file, env, cwd: payload }, demand, supervisor);
  const cause = `the tests need ${wanted(demand)}, and python3 is not on their PATH`;
  return [errorProblem('python', cause, 'Install it, or pass --python PATH.')];
}

export async function checkPython(
  command: PythonCommand,
  demand: PythonDemand,
  supervisor: Supervisor,
): Promise<Observation[]> {
  const probe = await probePython(command, supervisor);
  if ('problem' in probe || !meetsMinimum(probe.version, demand.minimum ?? '0')) {
    const cause = `the tests need ${wanted(demand)}, but ${describeProbe(probe)}`;
    return [
      errorProblem('python', cause, `Pass --python the path of ${wanted(demand)}, or put one first on PATH.`),
    ];
  }
  const needed = demand.minimum === undefined ? '' : `; ${demand.minimum} or newer is needed`;
  return [
    fact('python', `${describeProbe(probe)}${needed}`),
    ...(demand.files.length > 0 ? await checkRequirements(demand.files, command, supervisor) : []),
  ];
}

function wanted({ minimum }: PythonDemand): string {
  return minimum === undefined ? 'a working Python' : `Python ${minimum} or newer`;
}
