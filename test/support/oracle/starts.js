// Holds the starts in the log against the record: a case starts twice only for a recorded reason.
import { FAILURES } from './log.js';
import { hasAct } from './scenario.js';
import { isHealthy } from './verdicts.js';

const confirms = ({ portion }) => portion?.reason === 'confirm';

/** Balancing never repeats a case, and a resume does only after a case has poisoned its process. */
function mayRepeatCases({ attempt, round = 1, check, portion }, scenario) {
  const poisons = hasAct(scenario, 'fault', 'fault-skip') || scenario.sick !== undefined;
  const reasons = ['retry', 'confirm', ...(poisons ? ['resume'] : [])];
  return attempt > 1 || round > 1 || check === true || reasons.includes(portion?.reason);
}

function countStarts(name, runs) {
  return runs.flatMap(({ log }) => log.starts).filter((start) => start.name === name).length;
}

/** One execution starts a case at most once, so each further start needs an execution with a reason. */
function* checkReasons(scenario, run) {
  // One that was interrupted in a run that went on has said that its cases run again, and so has one that is
  // void or could not keep to its slice.
  const reasons =
    run.executions.filter((execution) => mayRepeatCases(execution, scenario)).length +
    run.voided +
    run.ranWhole +
    (run.wasCut ? 0 : run.interruptions);
  // When a run is cut, the record may lack the execution that each lane had only just started.
  const unrecorded = run.wasCut ? scenario.lanes : 0;
  const repeated = scenario.cases.find(({ name }) => countStarts(name, [run]) > 1 + reasons + unrecorded);
  if (!repeated) return;
  const times = countStarts(repeated.name, [run]);
  yield `second start: ${repeated.name} started ${times} times, for ${reasons} recorded reasons (${run.folder})`;
}

/** Provisional passes run again only if they decide the verdict. */
function* checkConfirmations(scenario, { executions, log, folder }) {
  if (scenario.sick || scenario.rounds > 1 || hasAct(scenario, 'skip', 'fault-skip', 'copy')) return;
  const alwaysFails = ({ name, acts }) =>
    !scenario.known.includes(name) && acts.every((act) => FAILURES.includes(act));
  const failing = scenario.cases.filter(alwaysFails).map(({ name }) => name);
  const failure = log.starts.find(({ name, result }) => result && failing.includes(name));
  if (failure && executions.some(confirms))
    yield `second start: passes were confirmed, although ${failure.name} keeps the test red (${folder})`;
}

function* checkExactlyOnce(scenario, runs) {
  // A program that starts a copy of itself has to run again without its slice.
  if (!isHealthy(scenario) || hasAct(scenario, 'copy') || runs.some(({ wasCut }) => wasCut)) return;
  const shards = runs.filter(({ isRerun }) => !isRerun);
  // Skips look like a sick GPU, so they may be tried on another.
  const checks = shards
    .flatMap(({ executions }) => executions)
    .filter((each) => each.check || confirms(each));
  const most = scenario.rounds + (hasAct(scenario, 'skip') ? checks.length : 0);
  const wrong = scenario.cases
    .map(({ name }) => ({ name, times: countStarts(name, shards) }))
    .find(({ times }) => times < scenario.rounds || times > most);
  if (wrong) yield `wrong starts: all is healthy, but ${wrong.name} started ${wrong.times} times`;
}

export function checkStarts(scenario, runs) {
  return [
    ...runs.flatMap((run) => [...checkReasons(scenario, run), ...checkConfirmations(scenario, run)]),
    ...checkExactlyOnce(scenario, runs),
  ];
}
