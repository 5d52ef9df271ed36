// Random payloads whose tests really depend on their order, and whose verdicts depend on nothing else.

/** The same numbers in [0, 1) for the same seed. */
export function randomSource(seed) {
  let state = Math.imul(seed, 0x9e3779b1) >>> 0;
  const next = () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
  const below = (limit) => Math.floor(next() * limit);
  return {
    below,
    chance: (probability) => next() < probability,
    pick: (items) => items[below(items.length)],
    shuffle: (items) =>
      items
        .map((item) => [next(), item])
        .sort(([a], [b]) => a - b)
        .map(([, item]) => item),
  };
}

/**
 * Tests for `Sandbox.payload`, named t0 to t15 at most. They keep their state in `$STATE/<component>`.
 * Every edge points backwards in one hidden order, so there is no cycle.
 */
export function randomPayload(random, component) {
  const names = random.shuffle(Array.from({ length: 6 + random.below(11) }, (_, number) => `t${number}`));
  const drafts = names.map((name) => ({ name, checks: [], effects: [], properties: {} }));
  for (const fixture of ['f', 'g', 'h'].slice(0, random.below(4))) addFixture(random, drafts, fixture);
  for (const [position, draft] of drafts.entries()) {
    while (position > 0 && random.chance(0.25)) {
      const { name } = drafts[random.below(position)];
      add(draft, 'DEPENDS', name);
      // Most need what the other left behind. Some are broken by it, and would pass if they ran alone.
      draft.checks.push(`[ ${random.chance(0.2) ? '! ' : ''}-e done.${name} ]`);
    }
    if (random.chance(0.2)) {
      add(draft, 'RESOURCE_LOCK', 'port');
      draft.checks.unshift('mkdir lock && sleep 0.03 && rmdir lock');
    }
    if (random.chance(0.08)) draft.checks.push('false');
    if (random.chance(0.04)) add(draft, 'DISABLED', 'ON');
    if (random.chance(0.6)) add(draft, 'LABELS', 'most');
    if (random.chance(0.5)) {
      const { check, ...properties } = random.pick(SURROUNDINGS);
      Object.assign(draft.properties, properties);
      if (check) draft.checks.push(check);
    }
  }
  return random.shuffle(drafts).map(({ name, checks, effects, properties }) => {
    const { pass, fail, ...judging } = random.pick(JUDGEMENTS);
    const sh = [
      `mkdir -p "$STATE/${component}" && cd "$STATE/${component}" || exit 9`,
      `${['true', ...checks].join(' && ')}; failed=$?`,
      ...effects,
      `echo >> done.${name}`,
      `if [ $failed = 0 ]; then ${pass}; else ${fail}; fi`,
    ].join('\n');
    return { name, command: ['sh', '-c', sh], ...properties, ...judging };
  });
}

const BY_EXIT_CODE = { pass: 'exit 0', fail: 'exit 1' };
const JUDGEMENTS = [
  ...Array(8).fill(BY_EXIT_CODE),
  { pass: 'echo fine', fail: 'echo wrong', PASS_REGULAR_EXPRESSION: 'fine' },
  { pass: 'echo fine', fail: 'echo wrong', FAIL_REGULAR_EXPRESSION: 'wrong' },
  { pass: 'exit 1', fail: 'exit 0', WILL_FAIL: 'ON' },
  { pass: 'exit 77', fail: 'exit 1', SKIP_RETURN_CODE: 77 },
  { pass: 'echo skipped', fail: 'exit 1', SKIP_REGULAR_EXPRESSION: 'skipped' },
];

/** The payloads end with this. */
export const LOAD_CODE = 'set(ENV{LOADED} "$ENV{LOADED}x")';
/** Properties, each with what a test that has it can check. ctest/properties.test.js has a test for every property. */
const SURROUNDINGS = [
  { check: '[ "$LOADED" = x ]' },
  { check: '[ "$LOADED" = "a;b" ]', ENVIRONMENT: 'LOADED=a\\;b' },
  { check: '[ "$LOADED" = x:y ]', ENVIRONMENT_MODIFICATION: 'LOADED=path_list_append:y' },
  { check: '[ "$OLDPWD" = /usr ]', WORKING_DIRECTORY: '/usr' },
  { REQUIRED_FILES: '/bin/sh', ATTACHED_FILES_ON_FAIL: 'CTestTestfile.cmake', MEASUREMENT: 'a=1' },
  { TIMEOUT: 600, TIMEOUT_AFTER_MATCH: [500, 'fine'], TIMEOUT_SIGNAL_NAME: 'SIGTERM' },
  { RESOURCE_GROUPS: 'widgets:1', PROCESSORS: 2, PROCESSOR_AFFINITY: 'ON' },
  { RUN_SERIAL: 'ON' },
  { COST: 5 },
];

function add({ properties }, key, value) {
  (properties[key] ??= []).push(value);
}

function addFixture(random, drafts, fixture) {
  const members = drafts.filter(() => random.chance(0.45));
  const setUps = members.splice(0, random.pick([0, 1, 1, 1, 2]));
  const cleanUps = members.splice(members.length - Math.min(members.length, random.pick([0, 1, 1, 1, 2])));
  for (const draft of setUps) {
    add(draft, 'FIXTURES_SETUP', fixture);
    draft.effects.push(`rm -f leak.${fixture}; touch up.${fixture}.${draft.name}`);
  }
  for (const draft of members) {
    add(draft, 'FIXTURES_REQUIRED', fixture);
    if (random.chance(0.7)) draft.checks.push(...setUps.map(({ name }) => `[ -e up.${fixture}.${name} ]`));
    if (random.chance(0.15)) draft.effects.push(`touch leak.${fixture}`);
  }
  for (const draft of cleanUps) {
    add(draft, 'FIXTURES_CLEANUP', fixture);
    draft.checks.push(`[ ! -e leak.${fixture} ]`);
    draft.effects.push(`rm -f up.${fixture}.*`);
  }
}
