// Checks each Python that the tests would use. A test's command or variables may choose their own.
import { groupBy } from '../../base/collections.js';
import { isDirectory } from '../../base/files.js';
import {
  type SetupProblem,
  type Observation,
  fact,
  isProblem,
  warningProblem,
} from '../../preflight/problem.js';
import type { ResolvedCommand } from '../../preflight/resolvedCommand.js';
import {
  type PythonDemand,
  checkDefaultPython,
  checkPython,
  checkPythonChoice,
  existingPayloadFiles,
  findPythonDemand,
} from '../../preflight/pythonNeeds.js';
import { isStandardPython, ownPythonRemedy, findTestPython } from '../../preflight/testPython.js';
import type { Supervisor } from '../../process/supervisor.js';
import type { Component } from '../../suite/setup.js';
import { count } from '../../text/phrases.js';

const MODULE_PATH_VARIABLES = ['PYTHONPATH', 'PYTHONHOME', 'PYTHONNOUSERSITE', 'PYTHONUSERBASE'];
/** The requirement files to look for if the profile says nothing of Python. */
const USUAL_REQUIREMENT_FILES = ['requirements.txt', 'requirements-test.txt'];
/** Each combination of interpreter and module path starts a Python, and all start at once. */
const MOST_COMBINATIONS = 8;

export async function checkInterpreters(
  component: Component,
  commands: readonly ResolvedCommand[],
  supervisor: Supervisor,
): Promise<Observation[]> {
  const problem = checkPythonChoice(component);
  if (problem) return [problem];
  const declared = findPythonDemand(component);
  const demand = declared ?? {
    files: existingPayloadFiles(component.payload, USUAL_REQUIREMENT_FILES),
    waived: false,
  };
  const pythonTests = commands.flatMap((command) => {
    const file = findTestPython(command, component);
    return file === undefined ? [] : [{ ...command, file }];
  });
  const isRequired = declared !== undefined && !declared.waived;
  // Also check the python3 on PATH: `run` checks it whatever the tests use, and a test's shell script may call it.
  const checksDefault =
    isRequired || (pythonTests.length === 0 && (declared !== undefined || demand.files.length > 0));
  const [observations, defaultObservations] = await Promise.all([
    checkTestPythons(pythonTests, component, demand, supervisor),
    checksDefault ? checkDefaultPython(component, demand, supervisor) : [],
  ]);
  const reported = new Set(observations.map(observationText));
  for (const observation of defaultObservations.filter((each) => !reported.has(observationText(each)))) {
    if (observation.severity !== 'error') observations.push(observation);
    else if (!isRequired) observations.push({ ...observation, severity: 'warning' });
    else observations.push(pythonTests.length > 0 ? asRefusal(observation) : observation);
  }
  if (declared?.waived)
    observations.push(
      fact('requirements', 'the payload has no requirement file, so there is nothing to meet'),
    );
  return observations;
}

async function checkTestPythons(
  pythonTests: readonly (ResolvedCommand & { file: string })[],
  component: Component,
  demand: PythonDemand,
  supervisor: Supervisor,
): Promise<Observation[]> {
  const { env, payload, python } = component;
  // The module path matters only if there are requirements to check.
  const pathVariables = demand.files.length > 0 ? MODULE_PATH_VARIABLES : [];
  const combinations = [
    ...groupBy(pythonTests, ({ file, variables }) =>
      JSON.stringify([file, pathVariables.map((name) => variables[name])]),
    ).values(),
  ];
  const results = await Promise.all(
    combinations.slice(0, MOST_COMBINATIONS).map(async (same): Promise<Observation[]> => {
      const [{ file, variables, test }] = same;
      const cwd = isDirectory(test.workingDirectory) ? test.workingDirectory : payload;
      const observations = await checkPython(
        { file, env: { ...env, ...variables }, cwd },
        demand,
        supervisor,
      );
      const tests = same.map((command) => command.test.name);
      const isOwn = !isStandardPython(file, component);
      const ownChoice = ownPythonRemedy(file);
      if (isOwn && python?.file !== undefined)
        observations.push(
          warningProblem('python', `--python does not reach tests that run ${file}`, ownChoice),
        );
      return observations.map((observation) => {
        if (!isProblem(observation)) return observation;
        const remedy = isOwn && observation.severity === 'error' ? ownChoice : observation.remedy;
        return { ...observation, tests, remedy };
      });
    }),
  );
  const rest = combinations.slice(MOST_COMBINATIONS);
  if (rest.length > 0) {
    const cause = `${count(rest.length, 'more combination')} of interpreter and module path went unchecked`;
    const tests = rest.flat().map(({ test }) => test.name);
    results.push([{ ...warningProblem('python', cause, 'Select those tests with --test or -R.'), tests }]);
  }
  return results.flat();
}

/** Rewords an error that stops `run` but would not affect the tests, which set their own Python or module path. */
function asRefusal(problem: SetupProblem): SetupProblem {
  return {
    ...problem,
    cause: `run will refuse to start, as it checks python3 without the tests’ own commands and variables: ${problem.cause}`,
    remedy: `If the tests bring what they need, set the same PATH or PYTHONPATH for run or in the profile’s environment, or pass --no-preflight. Otherwise: ${problem.remedy}`,
  };
}

function observationText(observation: Observation): string {
  return isProblem(observation) ? observation.cause : observation.text;
}
