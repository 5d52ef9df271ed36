// Checks a payload's requirement files against the packages that an interpreter has installed.
import { writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { unique } from '../base/collections.js';
import { packageRoot } from '../base/package.js';
import { type PythonCommand, runPython } from '../environment/python/interpreter.js';
import type { Supervisor } from '../process/supervisor.js';
import { count } from '../text/phrases.js';
import { truncate } from '../text/printable.js';
import { shellCommand } from '../text/shell.js';
import { type Observation, errorProblem, fact, warningProblem } from './problem.js';
import { type RequirementLine, readRequirementFiles } from './requirementFile.js';

interface LineResult {
  state: 'met' | 'unmet' | 'other-version' | 'inapplicable' | 'unjudged';
  detail: string;
}

type CheckedLine = RequirementLine & Partial<LineResult>;

/** The output of judge_requirements.py. `unavailable` names a package that the script needs and cannot import. */
type RequirementsResult = { results: LineResult[] } | { unavailable: string };

const JUDGE = join(packageRoot, 'lib/preflight/judge_requirements.py');
const MOST_LINES = 50;
/** Test tools: pytest, its plugins, and all of a file like requirements-test.txt. Another version is only a warning. */
const TEST_TOOL = /^pytest(?![a-z\d])/i;
const TEST_TOOLS_FILE = /(^|[-_.])tests?[-_.]/;

export async function checkRequirements(
  files: readonly string[],
  python: PythonCommand,
  supervisor: Supervisor,
): Promise<Observation[]> {
  const lines = readRequirementFiles(files);
  const names = files.map((file) => basename(file)).join(', ');
  if (lines.length === 0) return [fact('requirements', `nothing to meet in ${names}`)];

  const input = join(supervisor.makeScratch('requirements'), 'lines.json');
  writeFileSync(input, JSON.stringify(lines));
  const result = await runPython(python, [JUDGE, input], supervisor);
  const json = /^rocm-ctest requirements: (\{.*\})$/m.exec(result.stdout)?.[1];
  if (json === undefined) {
    const cause = `cannot judge ${names}: ${python.file} ${result.failureWithOutput}`;
    return [warningProblem('requirements', cause, 'Repair this Python, or pass another with --python.')];
  }
  const answer = JSON.parse(json) as RequirementsResult;
  if ('unavailable' in answer) {
    const cause = `cannot judge ${names}: ${answer.unavailable} is not available to ${python.file}`;
    return [
      warningProblem('requirements', cause, `Install the Python package ${answer.unavailable} for it.`),
    ];
  }
  const judged = lines.map((line, at): CheckedLine => ({
    ...line,
    ...(line.obstacle === undefined ? answer.results[at] : { state: 'unjudged', detail: line.obstacle }),
  }));
  return report(judged, files, python.file);
}

function report(judged: readonly CheckedLine[], files: readonly string[], python: string): Observation[] {
  const inState = (wanted: LineResult['state']): CheckedLine[] =>
    judged.filter(({ state }) => state === wanted);
  const [met, unjudged] = [inState('met'), inState('unjudged')];
  const tools = inState('other-version').filter(
    ({ text, file }) => TEST_TOOL.test(text) || TEST_TOOLS_FILE.test(basename(file)),
  );
  const unmet = judged.filter(
    (line) => line.state === 'unmet' || (line.state === 'other-version' && !tools.includes(line)),
  );
  const install = shellCommand([python, '-m', 'pip', 'install', ...files.flatMap((file) => ['-r', file])]);
  const observations: Observation[] = [];
  if (unmet.length > 0) {
    observations.push(
      errorProblem(
        'requirements',
        `${python} does not meet ${count(unmet.length, 'requirement')}:\n${tabulate(unmet)}`,
        `Pass --python an interpreter that does, or run: ${install}`,
      ),
    );
  } else if (met.length > 0) {
    const names = unique(met.map(({ file }) => basename(file))).join(', ');
    observations.push(
      fact('requirements', `${python} meets ${count(met.length, 'requirement')} of ${names}`),
    );
  }
  if (tools.length > 0) {
    observations.push(
      warningProblem(
        'requirements',
        `${python} has another version of ${count(tools.length, 'pinned test tool')}:\n${tabulate(tools)}`,
        `If the tests misbehave, run: ${install}`,
      ),
    );
  }
  if (unjudged.length > 0) {
    observations.push(
      warningProblem(
        'requirements',
        `cannot judge ${count(unjudged.length, 'line')}:\n${tabulate(unjudged)}`,
        'Check these by hand, or write them as name==version.',
      ),
    );
  }
  return observations;
}

function tabulate(entries: readonly CheckedLine[]): string {
  const rows = entries
    .slice(0, MOST_LINES)
    .map(
      ({ file, line, text, detail = '' }) =>
        `  ${basename(file)}:${line}: ${text && `${truncate(text, 200)}: `}${detail}`,
    );
  if (entries.length > MOST_LINES) rows.push(`  and ${entries.length - MOST_LINES} more`);
  return rows.join('\n');
}
