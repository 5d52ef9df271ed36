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
import type { ResolvedCommand } from '../../preflight/launch.js';
import {
  type PythonDemand,
  checkDefaultPython,
  checkPython,
  checkPythonChoice,
  presentIn,
  findPythonDemand,
} from '../../preflight/pythonNeeds.js';
import { isStandardPython, ownChoiceRemedy, findTestPython } from '../../preflight/testPython.js';
import type { Supervisor } from '../../process/supervisor.js';
import type { Component } from '../../suite/setup.js';
import { count } from '../../text/phrases.js';

const DECIDING_VARIABLES = ['PYTHONPATH', 'PYTHONHOME', 'PYTHONNOUSERSITE', 'PYTHONUSERBASE'];
/** The requirement files to look for if the profile says nothing of Python. */
const USUAL_FILES = ['requirements.txt', 'requirements-test.txt'];
/** Each combination of interpreter and module path starts a Python, and all start at once. */
const MOST_SETTINGS = 8;

export async function checkInterpreters(
  component: Component,
  launches: readonly ResolvedCommand[],
  supervisor: Supervisor,
): Promise<Observation[]> {
  const misfit = checkPythonChoice(component);
  if (misfit) return [misfit];
  const declared = findPythonDemand(component);
  const demand = declared ?? { files: presentIn(component.payload, USUAL_FILES), waived: false };
  const users = launches.flatMap((launch) => {
    const file = findTestPython(launch, component);
    return file === undefined ? [] : [{ ...launch, file }];
  });
  const binding = declared !== undefined && !declared.waived;
  // Also check the python3 on PATH: `run` checks it whatever the tests use, and a test's shell script may call it.
  const checksDefault =
    binding || (users.length === 0 && (declared !== undefined || demand.files.length > 0));
  const [observations, ofDefault] = await Promise.all([
    checkUsers(users, component, demand, supervisor),
    checksDefault ? checkDefaultPython(component, demand, supervisor) : [],
  ]);
  const said = new Set(observations.map(textOf));
  for (const observation of ofDefault.filter((each) => !said.has(textOf(each)))) {
    if (observation.severity !== 'error') observations.push(observation);
    else if (!binding) observations.push({ ...observation, severity: 'warning' });
    else observations.push(users.length > 0 ? asRefusal(observation) : observation);
  }
  if (declared?.waived)
    observations.push(
      fact('requirements', 'the payload has no requirement file, so there is nothing to meet'),
    );
  return observations;
}

async function checkUsers(
  users: readonly (ResolvedCommand & { file: string })[],
  component: Component,
  demand: PythonDemand,
  supervisor: Supervisor,
): Promise<Observation[]> {
  const { env, payload, python } = component;
  // The module path matters only if there are requirements to check.
  const deciding = demand.files.length > 0 ? DECIDING_VARIABLES : [];
  const settings = [
    ...groupBy(users, ({ file, variables }) =>
      JSON.stringify([file, deciding.map((name) => variables[name])]),
    ).values(),
  ];
  const results = await Promise.all(
    settings.slice(0, MOST_SETTINGS).map(async (same): Promise<Observation[]> => {
      const [{ file, variables, test }] = same;
      const cwd = isDirectory(test.workingDirectory) ? test.workingDirectory : payload;
      const observations = await checkPython(
        { file, env: { ...env, ...variables }, cwd },
        demand,
        supervisor,
      );
      const tests = same.map((launch) => launch.test.name);
      const isOwn = !isStandardPython(file, component);
      const ownChoice = ownChoiceRemedy(file);
      if (isOwn && python?.file !== undefined)
        observations.push(
          warningProblem('python', `--python does not reach tests that run ${file}`, ownChoice),
        );
      return observations.map((observation) =>
        isProblem(observation)
          ? {
              ...observation,
              tests,
              ...(isOwn && observation.severity === 'error' ? { remedy: ownChoice } : {}),
            }
          : observation,
      );
    }),
  );
  const rest = settings.slice(MOST_SETTINGS);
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

function textOf(observation: Observation): string {
  return isProblem(observation) ? observation.cause : observation.text;
}
