import { groupBy } from '../../base/collections.js';
import { ExitCode } from '../../base/errors.js';
import { type Exclusion, describeExclusion } from '../../model/exclusion.js';
import { type Test, compareTests, isFixture, displayName } from '../../model/tests.js';
import { listAssignments, planShards, getShardWork } from '../../plan/shards.js';
import { estimator } from '../../plan/timings.js';
import { requireSelection } from '../../suite/selectionProblems.js';
import { listShardCases } from '../../suite/listedCases.js';
import { findUnnamedSources } from '../../suite/setup.js';
import type { LoadedComponent, Suite } from '../../suite/suite.js';
import { buildWorkload } from '../../suite/workload.js';
import { count } from '../../text/phrases.js';
import { printableJsonPieces, printableLine } from '../../text/printable.js';
import type { Invocation } from '../invocation.js';
import { loadRequested, readTimings } from '../request.js';
import { readShard } from '../shard.js';

interface ListOptions {
  /** Also list the tests and cases that are left out. */
  why: boolean;
  cases: ReadonlyMap<Test, readonly string[]>;
  getCommand: (test: Test, component: LoadedComponent) => readonly string[] | undefined;
  /** Components that are installed, and that join a pool only when they are named. */
  others: readonly string[];
}

interface LeftOut {
  name: string;
  occurrence?: number;
  reason: string;
}

export async function execute(invocation: Invocation): Promise<number> {
  const { flags, terminal, log, supervisor } = invocation;
  const shard = readShard(invocation);
  const timings = readTimings(flags);
  const suite = await loadRequested(invocation);
  const plan =
    shard.total > 1 ? planShards(buildWorkload(suite), shard.total, estimator(timings)) : undefined;
  const here = plan && new Set(listAssignments(getShardWork(plan, shard.index)).map(({ test }) => test));
  const elsewhere: Exclusion = { kind: 'other-shard', index: shard.index, total: shard.total };
  const components = suite.components.map((component) =>
    here ? keepTests(component, here, elsewhere) : component,
  );
  const isPool = suite.request.components.length === 0 && !suite.request.ctestDir;
  const details: ListOptions = {
    why: flags.switch('why'),
    cases: flags.switch('cases')
      ? await listShardCases(components, log, plan && { plan, shard: shard.index })
      : new Map(),
    getCommand: (test, { getProgram, env }) =>
      (getProgram(test).seeded
        ? getProgram(test).select(undefined, { env, supervisor }).command
        : undefined) ?? test.command,
    others: isPool ? findUnnamedSources(suite) : [],
  };
  const shown = { ...suite, components };
  await terminal.printPieces(
    flags.switch('json') ? printableJsonPieces(toJson(shown, details)) : toText(shown, details),
  );
  requireSelection(suite);
  return ExitCode.passed;
}

function keepTests(component: LoadedComponent, kept: ReadonlySet<Test>, reason: Exclusion): LoadedComponent {
  const others = component.selected.filter((test) => !kept.has(test)).map((test) => [test, reason] as const);
  const selected = component.selected.filter((test) => kept.has(test));
  return { ...component, selected, leftOut: new Map([...component.leftOut, ...others]) };
}

function listLeftOutTests({ leftOut, unavailable }: LoadedComponent): LeftOut[] {
  return [
    ...[...leftOut]
      .sort(([a], [b]) => compareTests(a, b))
      .map(([{ name, occurrence }, reason]) => ({ name, occurrence, reason: describeExclusion(reason) })),
    ...unavailable.map((name) => ({ name, reason: describeExclusion({ kind: 'unavailable' }) })),
  ];
}

function listLeftOutCases(test: Test, { leftOutCases }: LoadedComponent): LeftOut[] | undefined {
  return leftOutCases
    .get(test)?.()
    .map(({ name, exclusion }) => ({ name, reason: describeExclusion(exclusion) }));
}

/** A line for each case if `byName`, and otherwise one for each reason. */
function describeLeftOutCases(test: Test, component: LoadedComponent, byName: boolean): string[] {
  const cases = listLeftOutCases(test, component) ?? [];
  return byName
    ? cases.map(({ name, reason }) => `case ${name} of ${displayName(test)}: ${reason}`)
    : [...groupBy(cases, ({ reason }) => reason)].map(
        ([reason, same]) => `${count(same.length, 'case')} of ${displayName(test)}: ${reason}`,
      );
}

function toJson(
  { prefix, tier, arch, components }: Suite,
  { cases, getCommand, others }: ListOptions,
): object {
  return {
    version: 1,
    prefix,
    tier,
    arch,
    components: components.map((component) => ({
      name: component.name,
      payload: component.payload,
      profile: component.profile?.file,
      split: component.rules.split ?? 'entries',
      tiers: component.tiers,
      untiered: component.untiered.length,
      tests: component.selected.toSorted(compareTests).map((test) => ({
        name: test.name,
        occurrence: test.occurrence,
        labels: test.labels,
        disabled: test.disabled || undefined,
        fixture: isFixture(test) || undefined,
        command: getCommand(test, component),
        workingDirectory: test.workingDirectory,
        cases: cases.get(test),
        leftOutCases: cases.has(test) ? listLeftOutCases(test, component) : undefined,
      })),
      leftOut: listLeftOutTests(component),
    })),
    runOnlyWhenNamed: others.length > 0 ? others : undefined,
  };
}

function* toText(suite: Suite, details: ListOptions): Generator<string> {
  for (const [position, component] of suite.components.entries()) {
    if (position > 0) yield '\n';
    for (const line of describeComponent(component, suite, details)) yield `${printableLine(line)}\n`;
  }
  if (details.others.length === 0) return;
  if (suite.components.length > 0) yield '\n';
  yield `Also here, but run only when named: ${printableLine(details.others.join(', '))}\n`;
}

function* describeComponent(
  component: LoadedComponent,
  { tier, arch }: Suite,
  { why, cases }: ListOptions,
): Generator<string> {
  const { name, payload, tiers, untiered, selected, tests, narrowed } = component;
  const annotation = (test: Test): string => {
    if (test.disabled) return '  (disabled)';
    if (isFixture(test)) return '  (fixture)';
    const selection = narrowed.get(test);
    const names = cases.get(test) ?? (selection?.kind === 'names' ? selection.names : undefined);
    return names ? `  (${selection ? 'only ' : ''}${count(names.length, 'case')})` : '';
  };
  const scope = `${tier}${arch === undefined ? '' : `, ${arch}`}`;
  yield `${name}: ${selected.length} of ${count(tests.length, 'test')} selected (${scope})`;
  yield `  payload: ${payload}`;
  yield `  tiers: ${tiers.join(', ') || 'none'}${untiered.length > 0 ? ` (${count(untiered.length, 'test')} in no tier)` : ''}`;
  const sorted = selected.toSorted(compareTests);
  for (const test of sorted) {
    yield `    ${displayName(test)}${annotation(test)}`;
    for (const caseName of cases.get(test) ?? []) yield `      ${caseName}`;
  }
  if (!why) return;
  const leftOut = [
    ...listLeftOutTests(component).map(
      (test) => `${displayName({ component: name, ...test })}: ${test.reason}`,
    ),
    ...sorted.flatMap((test) => describeLeftOutCases(test, component, cases.has(test))),
  ];
  if (leftOut.length > 0) yield '  left out:';
  for (const line of leftOut) yield `    ${line}`;
}
