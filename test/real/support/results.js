// Reads cases from a program's own XML and from rocm-ctest's documented outputs. No other file here knows a format.
// A case is `{ component, name, status }`, and a list keeps every repeat.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseXml } from '@rgrove/parse-xml';
import { readEvents, readJson } from '../../support/cli.js';

const childrenNamed = (element, name) => element.children.filter((child) => child.name === name);

function testcases(file) {
  const { root } = parseXml(readFileSync(file, 'utf8'));
  return childrenNamed(root, 'testsuite').flatMap((suite) => childrenNamed(suite, 'testcase'));
}

function junitStatus(testcase) {
  const has = (name) => childrenNamed(testcase, name).length > 0;
  if (has('error')) return 'error';
  if (has('failure')) return 'failed';
  return has('skipped') ? 'skipped' : 'passed';
}

/** In the order in which they ran. GoogleTest also writes its disabled cases, as `notrun`. */
export function readGoogleTestXml(file, component) {
  return testcases(file)
    .filter(({ attributes }) => attributes.status === 'run')
    .map((testcase) => {
      const { classname, name } = testcase.attributes;
      return { component, name: `${classname}.${name}`, status: junitStatus(testcase) };
    });
}

/** What junit-cases.xml reports. It shows a case once, however often it ran. */
export function readReportedCases(folder) {
  const file = join(folder, 'junit-cases.xml');
  return (existsSync(file) ? testcases(file) : []).map((testcase) => {
    const { classname, name } = testcase.attributes;
    return { component: classname.split('.')[0], name, status: junitStatus(testcase) };
  });
}

/** Every result in a run's case files. Executions that only checked a GPU give no results. */
export function readExecutedCases(folder) {
  const executionKey = ({ batch, component, name }) => JSON.stringify([batch, component, name]);
  const checks = readEvents(folder, 'test-started').filter(({ check }) => check);
  const checkKeys = new Set(checks.map(executionKey));
  return readEvents(folder, 'test-finished')
    .filter((event) => event.caseFile !== undefined && !checkKeys.has(executionKey(event)))
    .flatMap(({ component, caseFile }) => {
      const lines = readFileSync(join(folder, caseFile), 'utf8').split('\n').slice(0, -1);
      return lines.map((line) => JSON.parse(line)).map(([status, , name]) => ({ component, name, status }));
    });
}

/** What summary.json says, added up over its tests. */
export function readSummary(folder) {
  const { verdict, problems, suites } = readJson(folder, 'summary.json');
  const tests = suites.flatMap((suite) => suite.tests);
  const total = (key) => tests.reduce((sum, { cases }) => sum + (cases?.[key] ?? 0), 0);
  const keys = ['ran', 'passed', 'skipped', 'failed', 'missing'];
  return {
    verdict,
    problems,
    outcomes: Object.fromEntries(tests.map(({ name, outcome }) => [name, outcome])),
    counts: Object.fromEntries(keys.map((key) => [key, total(key)])),
    troubledCases: tests.flatMap(({ component, caseResults = [] }) =>
      caseResults.map(({ name, outcome }) => ({ component, name, status: outcome })),
    ),
    gpusUsed: [...new Set(tests.flatMap(({ executions }) => executions.flatMap(({ gpus = [] }) => gpus)))],
    retiredGpus: suites.flatMap(({ shards }) => shards.flatMap(({ retiredGpus = [] }) => retiredGpus)),
  };
}
