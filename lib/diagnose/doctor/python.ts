// Checks each Python that the tests really get, which their commands and variables may choose for themselves.
import { basename } from 'node:path';
import { groupBy } from '../../base/collections.js';
import { findOnPath, isDirectory, isExecutable } from '../../base/files.js';
import type { Supervisor } from '../../process/supervisor.js';
import { type Observation, fact, isFinding, warningFinding } from '../../suite/finding.js';
import { type Launch, locate } from '../../suite/launch.js';
import {
  type PythonDemand,
  checkDefaultPython,
  checkPython,
  checkPythonChoice,
  presentIn,
  pythonDemandOf,
} from '../../suite/pythonNeeds.js';
import type { Component } from '../../suite/setup.js';
import { count } from '../../text/phrases.js';

const PYTHON = /^python[\d.]*$/;
const DECIDING_VARIABLES = ['PYTHONPATH', 'PYTHONHOME', 'PYTHONNOUSERSITE', 'PYTHONUSERBASE'];
/** For a payload whose profile says nothing of Python. */
const USUAL_FILES = ['requirements.txt', 'requirements-test.txt'];
const MOST_SETTINGS = 8;

export async function checkInterpreters(
  component: Component,
  launches: readonly Launch[],
  supervisor: Supervisor,
): Promise<Observation[]> {
  const misfit = checkPythonChoice(component);
  if (misfit) return [misfit];
  const declared = pythonDemandOf(component);
  const demand = declared ?? { files: presentIn(component.payload, USUAL_FILES), waived: false };
  const users = launches.flatMap((launch) => {
    const file = pythonOf(launch, component);
    return file === undefined ? [] : [{ ...launch, file }];
  });
  const observations = await checkUsers(users, component, demand, supervisor);

  // run checks this one, and a test may reach it through a shell script.
  const standard = findOnPath('python3', component.env.PATH);
  const binding = declared !== undefined && !declared.waived;
  const isCovered = users.some(({ file }) => file === standard) || (users.length > 0 && !binding);
  if (!isCovered && (declared || demand.files.length > 0)) {
    for (const observation of await checkDefaultPython(component, demand, supervisor))
      observations.push(
        isFinding(observation) && !binding ? { ...observation, severity: 'warning' } : observation,
      );
  }
  if (declared?.waived)
    observations.push(
      fact('requirements', 'the payload has no requirement file, so there is nothing to meet'),
    );
  return observations;
}

async function checkUsers(
  users: readonly (Launch & { file: string })[],
  { env, payload, python }: Component,
  demand: PythonDemand,
  supervisor: Supervisor,
): Promise<Observation[]> {
  // The variables matter only to what is installed.
  const deciding = demand.files.length > 0 ? DECIDING_VARIABLES : [];
  const settings = [
    ...groupBy(users, ({ file, variables }) =>
      JSON.stringify([file, deciding.map((name) => variables[name])]),
    ).values(),
  ];
  const standard = findOnPath('python3', env.PATH);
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
      const ownChoice = `These tests choose ${file} themselves, whatever --python says: see to that interpreter, or let them run python3.`;
      if (file !== standard && python?.file !== undefined && file !== python.file)
        observations.push(
          warningFinding('python', `--python does not reach tests that run ${file}`, ownChoice),
        );
      return observations.map((observation) =>
        isFinding(observation)
          ? {
              ...observation,
              tests,
              ...(file !== standard && observation.severity === 'error' ? { remedy: ownChoice } : {}),
            }
          : observation,
      );
    }),
  );
  const rest = settings.slice(MOST_SETTINGS);
  if (rest.length > 0) {
    const cause = `${count(rest.length, 'more combination')} of interpreter and module path went unchecked`;
    const tests = rest.flat().map(({ test }) => test.name);
    results.push([{ ...warningFinding('python', cause, 'Select those tests with --test or -R.'), tests }]);
  }
  return results.flat();
}

/** An interpreter that is missing is reported with the commands. */
function pythonOf({ program, interpreter, variables, test }: Launch, { env }: Component): string | undefined {
  const word = [program, interpreter].find((candidate) => PYTHON.test(basename(candidate ?? '')));
  const file = word && locate(word, test.workingDirectory, variables.PATH ?? env.PATH);
  return file && isExecutable(file) ? file : undefined;
}
