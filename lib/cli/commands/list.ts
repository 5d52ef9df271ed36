import { ExitCode } from '../../base/errors.js';
import { type Exclusion, describeExclusion } from '../../model/exclusion.js';
import { type Test, compareTests, isFixture, displayName } from '../../model/tests.js';
import { assignmentsOf, planShards, workOf } from '../../plan/shards.js';
import { estimator } from '../../plan/timings.js';
import type { LoadedComponent, Suite } from '../../suite/suite.js';
import { requireSelection, workloadOf } from '../../suite/workload.js';
import { count } from '../../text/phrases.js';
import { printableJson, printableLine } from '../../text/printable.js';
import type { Invocation } from '../invocation.js';
import { loadRequested, readTimings } from '../request.js';
import { readShard } from '../shard.js';

export async function execute(invocation: Invocation): Promise<number> {
  const { flags, terminal } = invocation;
  const shard = readShard(invocation);
  const timings = readTimings(flags);
  const suite = await loadRequested(invocation);
  if (shard.total > 1) {
    const plan = planShards(workloadOf(suite), shard.total, estimator(timings));
    const here = new Set(assignmentsOf(workOf(plan, shard.index)).map(({ test }) => test));
    const components = suite.components.map((component) =>
      narrow(component, here, { kind: 'other-shard', index: shard.index, total: shard.total }),
    );
    show({ ...suite, components });
  } else show(suite);
  requireSelection(suite);
  return ExitCode.passed;

  function show(shown: Suite): void {
    if (flags.switch('json')) terminal.print(printableJson(toJson(shown)));
    else
      terminal.print(
        shown.components.map((component) => toText(component, shown, flags.switch('why'))).join('\n\n'),
      );
  }
}

function narrow(component: LoadedComponent, kept: ReadonlySet<Test>, reason: Exclusion): LoadedComponent {
  const others = component.selected.filter((test) => !kept.has(test)).map((test) => [test, reason] as const);
  const selected = component.selected.filter((test) => kept.has(test));
  return { ...component, selected, leftOut: new Map([...component.leftOut, ...others]) };
}

function leftOutOf({
  leftOut,
  unavailable,
}: LoadedComponent): { name: string; occurrence?: number; reason: string }[] {
  return [
    ...[...leftOut]
      .sort(([a], [b]) => compareTests(a, b))
      .map(([{ name, occurrence }, reason]) => ({ name, occurrence, reason: describeExclusion(reason) })),
    ...unavailable.map((name) => ({ name, reason: describeExclusion({ kind: 'unavailable' }) })),
  ];
}

function toJson({ prefix, tier, arch, components }: Suite): object {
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
      untiered: component.untiered,
      tests: component.selected.toSorted(compareTests).map((test) => ({
        name: test.name,
        occurrence: test.occurrence,
        labels: test.labels,
        disabled: test.disabled || undefined,
        fixture: isFixture(test) || undefined,
      })),
      leftOut: leftOutOf(component),
    })),
  };
}

function toText(component: LoadedComponent, { tier, arch }: Suite, why: boolean): string {
  const { name, payload, tiers, untiered, selected, tests } = component;
  const noteOf = (test: Test): string =>
    test.disabled ? '  (disabled)' : isFixture(test) ? '  (fixture)' : '';
  const leftOut = why ? leftOutOf(component) : [];
  return [
    `${name}: ${selected.length} of ${count(tests.length, 'test')} selected (${tier}${arch === undefined ? '' : `, ${arch}`})`,
    `  payload: ${payload}`,
    `  tiers: ${tiers.join(', ') || 'none'}${untiered > 0 ? ` (${count(untiered, 'test')} in no tier)` : ''}`,
    ...selected.toSorted(compareTests).map((test) => `    ${displayName(test)}${noteOf(test)}`),
    ...(leftOut.length > 0 ? ['  left out:'] : []),
    ...leftOut.map((test) => `    ${displayName({ component: name, ...test })}: ${test.reason}`),
  ]
    .map(printableLine)
    .join('\n');
}
