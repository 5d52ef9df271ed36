// Draws a scenario from a seed: one test program, what is wrong with it, and how it is run.
// Most scenarios have one or two faults, often with an excuse or a retry, since a pile of faults is always red.
import { createHash } from 'node:crypto';
import { randomSource } from '../randomPayload.js';

/** A share with this many cases, all skipped, is surely one of "many". */
export const MANY_CASES = 16;

/** An entry that hides the exit code also hides a failure after main, even from a run in one process. */
const HIDES_EXIT_CODE = ['pipe', 'pattern'];

/**
 * Each changes a healthy scenario. `target` is a case that no other fault has.
 * A list of acts has one for each start, and the last repeats.
 */
const FAULTS = {
  failure({ target, random }) {
    target.acts = [random.pick(['fail', 'fail', 'fault', 'crash', 'exit', 'copy-fail'])];
  },
  known({ scenario, target, random }) {
    target.acts = [random.pick(['fail', 'fail', 'fault', 'crash', 'crash', 'crash', 'exit', 'hang'])];
    scenario.known.push(target.name);
  },
  flake({ scenario, target, random }) {
    target.acts = [random.pick(['fail', 'fail', 'fault', 'crash', 'crash', 'crash', 'exit', 'hang']), 'pass'];
    if (random.chance(0.7)) scenario.retries ||= 1;
  },
  failsLater({ target }) {
    target.acts = ['pass', 'fail'];
  },
  faultSkip({ target, random }) {
    target.acts = random.pick([['fault-skip'], ['fault-skip', 'pass']]);
  },
  leak({ target }) {
    target.acts = ['leak'];
  },
  check({ scenario, random }) {
    scenario.check = random.pick([['fail'], ['fail', 'pass'], ['fail', 'pass']]);
  },
  setUp({ scenario, target, random }) {
    scenario.setUps[target.suite] = random.pick([['fail'], ['fail', 'pass']]);
  },
  early({ scenario, random }) {
    const gpus = scenario.shards * scenario.lanes;
    scenario.early = gpus > 1 && random.chance(0.7) ? random.below(gpus) : 'all';
  },
  driverCheck({ scenario }) {
    scenario.entry = 'checking';
  },
  sick({ scenario, random }) {
    if (scenario.shards * scenario.lanes === 1) scenario[random.pick(['shards', 'lanes'])] = 2;
    const gpus = scenario.shards * scenario.lanes;
    const act = random.pick(['fault', 'fault-skip', 'sick-skip', 'sick-skip', 'crash']);
    scenario.sick = { gpu: random.below(gpus), act };
    if (act === 'sick-skip') addCases(scenario, (MANY_CASES + 4) * gpus);
  },
  cut({ scenario, target, random }) {
    const by = random.pick(['deadline', 'SIGINT', 'SIGTERM', 'SIGHUP', 'SIGKILL']);
    scenario.cut = { by, in: target.name, after: random.below(scenario.rounds) };
    scenario.rerun ??= drawRerun(random);
  },
};

/** Faults that would be red alone, and circumstances that tempt a runner to overlook them. */
const DEFECTS = weighted({
  leak: 6,
  failure: 3,
  check: 3,
  faultSkip: 2,
  setUp: 2,
  early: 2,
  driverCheck: 1,
  failsLater: 1,
});
const DISTRACTIONS = weighted({ known: 4, flake: 4, cut: 3, sick: 3 });
const ENTRIES = weighted({
  direct: 10,
  script: 3,
  seenThrough: 3,
  pipe: 2,
  forwarding: 1,
  pattern: 1,
  failFast: 1,
});

function weighted(weights) {
  return Object.entries(weights).flatMap(([name, weight]) => Array(weight).fill(name));
}

function addCases({ cases, suiteSize }, total) {
  for (let index = cases.length; index < total; index++) {
    const suite = `S${Math.floor(index / suiteSize)}`;
    cases.push({ name: `${suite}.c${index}`, suite, milliseconds: 0, acts: ['pass'] });
  }
}

function drawRerun(random) {
  return { elsewhere: random.chance(0.5), repeats: random.chance(0.7) };
}

function drawFaults(random) {
  const [defect, distraction] = [random.pick(DEFECTS), random.pick(DISTRACTIONS)];
  const another = random.pick([...DEFECTS, ...DISTRACTIONS]);
  const choices = {
    none: [],
    defect: [defect],
    distraction: [distraction],
    both: [defect, distraction],
    anyTwo: [distraction, another],
    three: [defect, distraction, another],
  };
  return choices[random.pick(weighted({ none: 3, defect: 3, distraction: 4, both: 7, anyTwo: 2, three: 1 }))];
}

function drawHealthy(random) {
  const scenario = {
    framework: random.chance(0.2) ? 'pytest' : 'googletest',
    entry: random.pick(ENTRIES),
    // Another test that passes, so that the run is not saved by "nothing passed".
    companion: random.chance(0.5),
    cases: [],
    suiteSize: random.pick([3, 5, 100]),
    checkIn: random.pick([
      'global',
      'global',
      'global',
      'suite',
      'exit',
      'silent',
      'silent',
      'abort',
      'sanitizer',
    ]),
    trustExitCode: random.chance(0.3),
    check: ['pass'],
    setUps: {},
    known: [],
    shards: random.pick([1, 1, 1, 2, 2, 3]),
    lanes: random.pick([1, 1, 2, 2, 3, 4]),
    timings: random.pick([undefined, undefined, 'fresh', 'stale']),
    retries: random.pick([0, 0, 0, 1, 2]),
    rounds: random.chance(0.1) ? 2 + random.below(2) : 1,
    rerun: random.chance(0.35) ? drawRerun(random) : undefined,
  };
  if (scenario.shards > 1) scenario.lanes = Math.min(scenario.lanes, 2);
  addCases(scenario, random.pick([3, 5, 8, 12, 12, 24, 40]));

  const { cases, lanes } = scenario;
  // A periodic grid puts all the slow cases into one slice, so that one lane lags.
  if (lanes > 1 && random.chance(0.3))
    for (const [index, slow] of cases.entries())
      if (index % (lanes * scenario.shards) === 0) slow.milliseconds = 120;
  const skipRate = random.pick([...Array(14).fill(0), 0.2, 0.2, 0.2, 0.2, 0.6, 1]);
  for (const skipped of cases) if (random.chance(skipRate)) skipped.acts = ['skip'];
  if (random.chance(0.1)) random.pick(cases).acts = ['copy'];
  return scenario;
}

/** Removes the combinations that the command refuses, or that have no single right answer. */
function reconcile(scenario) {
  if (scenario.rounds > 1) scenario.retries = 0;
  if (HIDES_EXIT_CODE.includes(scenario.entry) && ['exit', 'silent', 'abort'].includes(scenario.checkIn))
    scenario.checkIn = 'global';
  // The profile's word is false for a check that ends in 1, and this driver turns every exit code into that.
  if (scenario.checkIn === 'silent' || scenario.entry === 'seenThrough') scenario.trustExitCode = false;
  // A slice that a copy has disturbed is no result, so whether it uses up a flaky crash is a race.
  if (scenario.cases.some(({ acts }) => acts.length > 1 && ['crash', 'exit'].includes(acts[0])))
    for (const each of scenario.cases) if (each.acts[0] === 'copy') each.acts = ['pass'];
  // The short limit that ends a hang would also end a stalled case, or a copy of pytest on a busy machine.
  if (scenario.cut || (scenario.framework === 'pytest' && hasAct(scenario, 'copy', 'copy-fail')))
    for (const each of scenario.cases) each.acts = each.acts.map((act) => (act === 'hang' ? 'crash' : act));
}

/** The cases after a crash can be listed, and run by their names. */
export function canResumeByName({ entry, framework }) {
  return ['direct', 'forwarding', framework === 'googletest' && 'seenThrough'].includes(entry);
}

export function hasAct({ cases }, ...wanted) {
  return cases.some(({ acts }) => acts.some((act) => wanted.includes(act)));
}

export function drawScenario(seed) {
  // Without the hash, neighbouring seeds would make alike choices.
  const random = randomSource(createHash('sha256').update(String(seed)).digest().readUInt32LE());
  const scenario = { seed, ...drawHealthy(random), faults: drawFaults(random) };
  const targets = random.shuffle(scenario.cases).slice(0, scenario.faults.length);
  // A defect is easiest to lose when it comes before the crash or the stop.
  if (random.chance(0.6)) targets.sort((a, b) => scenario.cases.indexOf(a) - scenario.cases.indexOf(b));
  for (const [index, fault] of scenario.faults.entries())
    FAULTS[fault]({ scenario, target: targets[index], random });
  reconcile(scenario);
  return scenario;
}

/** One line, which leaves out what is as usual. */
export function describeScenario(scenario) {
  const { cases, known, check, checkIn, sick, cut, rerun, early } = scenario;
  const skips = cases.filter(({ acts }) => acts[0] === 'skip');
  const unusual = cases.filter(({ acts }) => !['pass', 'skip'].includes(acts.join()));
  const settings = [
    scenario.shards > 1 && `${scenario.shards} shards`,
    scenario.lanes > 1 && `${scenario.lanes} lanes`,
    scenario.retries > 0 && `--retries ${scenario.retries}`,
    scenario.rounds > 1 && `--repeat ${scenario.rounds}`,
  ];
  return [
    `${scenario.framework} ${scenario.entry}, ${cases.length} cases`,
    skips.length > 0 && `${skips.length} skip`,
    cases.some(({ milliseconds }) => milliseconds > 0) && 'uneven',
    ...unusual.map(({ name, acts }) => `${name} ${acts.join('>')}${known.includes(name) ? ' (known)' : ''}`),
    (check[0] === 'fail' || hasAct(scenario, 'leak')) && `${checkIn} check ${check.join('>')}`,
    ...Object.entries(scenario.setUps).map(([suite, acts]) => `set-up of ${suite} ${acts.join('>')}`),
    early !== undefined && `main returns early on GPU ${early}`,
    sick && `GPU ${sick.gpu} ${sick.act}`,
    ...settings,
    scenario.timings && `${scenario.timings} timings`,
    scenario.companion && 'companion',
    scenario.trustExitCode && 'trustExitCode',
    cut && `${cut.by} in start ${cut.after + 1} of ${cut.in}`,
    rerun && `rerun${rerun.elsewhere ? ' elsewhere' : ''}`,
  ]
    .filter(Boolean)
    .join(', ');
}
