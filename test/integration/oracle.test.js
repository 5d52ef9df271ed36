// Real GoogleTest and pytest programs with random faults, run in random ways, log what really happened. The command's
// verdict and counts must agree with that log, and must never be greener than the entry run whole in one process.
//
//   FIRST_SEED, SEEDS   which trials run
//   JOBS                how many run at once
//   KEEP=1              keeps the folders of the trials that fail, and KEEP=all those of all
//   CHECKOUT            another built checkout, whose command is tested in place of this one's
import { rmSync } from 'node:fs';
import t from 'tap';
import { checkCounts } from '../support/oracle/counts.js';
import { install } from '../support/oracle/install.js';
import { describeLog } from '../support/oracle/log.js';
import { checkReference } from '../support/oracle/reference.js';
import { describeScenario, drawScenario } from '../support/oracle/scenario.js';
import { checkStarts } from '../support/oracle/starts.js';
import { Trial } from '../support/oracle/trial.js';
import { checkVerdict } from '../support/oracle/verdicts.js';
import { Sandbox } from '../support/sandbox.js';
import { withEnoughTime } from '../support/timeLimits.js';

const FIRST_SEED = Number(process.env.FIRST_SEED ?? 1);
const SEEDS = Number(process.env.SEEDS ?? 40);
const { CHECKOUT, KEEP } = process.env;

function checkReport(scenario, report) {
  const problems = report.test
    ? [...checkVerdict(scenario, report), ...checkCounts(scenario, report)]
    : [`no report: exit ${report.exitCode}, and summary.json does not have the test`];
  return problems.map((problem) => `${problem} (${report.folder})`);
}

async function findProblems(box, scenario, trial, caseSeconds) {
  const entry = install(box, scenario);
  const modelProblems = await checkReference(box, scenario, entry);
  await trial.run(entry.flags, caseSeconds);
  return [
    ...modelProblems,
    ...trial.reports.flatMap((report) => checkReport(scenario, report)),
    ...checkStarts(scenario, trial.runs),
  ];
}

async function runTrial(seed) {
  const scenario = drawScenario(seed);
  const box = new Sandbox({ teardown() {} });
  const attempt = async (caseSeconds) => {
    box.reset();
    const trial = new Trial(box, scenario, CHECKOUT);
    return {
      trial,
      problems: await findProblems(box, scenario, trial, caseSeconds).catch((error) => [
        `error: ${error.stack}`,
      ]),
    };
  };
  const { trial, problems } = await withEnoughTime(box, 2, attempt, ({ trial }) => trial.timedOutEarly);
  const isKept = KEEP === 'all' || (Boolean(KEEP) && problems.length > 0);
  if (!isKept) rmSync(box.dir, { recursive: true, force: true });

  const title = `seed ${seed}: ${describeScenario(scenario)}${isKept ? `, kept in ${box.dir}` : ''}`;
  if (problems.length === 0) return t.pass(title);
  t.fail(title, {
    ...{ at: null, stack: '', problems, commands: trial.commands },
    processes: Object.fromEntries(trial.runs.map(({ folder, log }) => [folder, describeLog(log)])),
    replay: `FIRST_SEED=${seed} SEEDS=1 KEEP=all node test/integration/oracle.test.js`,
  });
}

// Each command has a limit of its own, and thousands of trials take longer than any that tap would set.
t.setTimeout(0);
const seeds = Array.from({ length: SEEDS }, (_, index) => FIRST_SEED + index).values();
const workers = Array.from({ length: Number(process.env.JOBS ?? 3) }, async () => {
  for (const seed of seeds) await runTrial(seed);
});
await Promise.all(workers);
