// What decides the behaviour of a run's tests, in a form that a record can hold and another host can compare.
import { hash } from 'node:crypto';
import { readVariable } from '../base/inputs.js';
import { fromBytes } from '../ctest/cmake.js';
import { appliesToTest, matches } from '../discover/profile/matchers.js';
import type { VariableChange } from '../environment/changes.js';
import { withoutHostPaths } from '../environment/hostPaths.js';
import { type StoredValue, digestSecret, storeValue } from '../environment/secrets.js';
import { DECIDING_VARIABLES, findCaseFilter } from '../frameworks/variables.js';
import type { Test } from '../model/tests.js';
import { withoutScratch } from '../process/supervisor.js';
import type { Component, Setup } from './setup.js';
import type { LoadedComponent } from './suite.js';

/** These choose the variant of the build, or change how the runtime launches kernels. */
const ROCM_VARIABLES = [
  'BUILD_VARIANT',
  'HSA_XNACK',
  'HSA_OVERRIDE_GFX_VERSION',
  'HIP_LAUNCH_BLOCKING',
  'AMD_SERIALIZE_KERNEL',
  'AMD_SERIALIZE_COPY',
];
/** The variables that ROCm's runtimes and libraries, GoogleTest, the sanitizers and the loader obey. */
const RUNTIME_VARIABLE =
  /^((HSA|AMD|GPU|GTEST|[NR]CCL|MIOPEN|TENSILE)_\w*|(ROC|HIP)\w+|[A-Z]+SAN_OPTIONS|LD_PRELOAD)$/;
/** Runtime variables that only choose GPUs or describe the host, job or output. GTEST_FILTER is compared separately. */
const HOST_VARIABLE =
  /_VISIBLE_DEVICES$|^(GPU_DEVICE_ORDINAL|ROCM_CTEST_\w+|(ROCM|HIP)_(PATH|HOME|ROOT|DIR)|NCCL_(SOCKET_IFNAME|IB_HCA|HOSTID|COMM_ID)|GTEST_(FILTER|OUTPUT|COLOR))$/;
/** A test that sets one of these often extends the inherited value, which `digestTest` removes as host-specific. */
const APPENDED_VARIABLE = /^(\w*PATH|PYTEST_ADDOPTS)=/;

/** The inherited variables that must be equal on all shards of a plan. An unset variable is null. */
export function inheritedVariables({ env, components }: Setup): Record<string, StoredValue | null> {
  const ofConditions = components.flatMap(({ profile }) => conditionVariables(profile));
  // The record keeps the case filter in a field of its own.
  const ofFrameworks = DECIDING_VARIABLES.filter((name) => findCaseFilter({ [name]: '*' }) === undefined);
  const names = [...ROCM_VARIABLES, ...ofFrameworks, ...ofConditions].sort();
  return Object.fromEntries(
    names.map((name) => [name, readVariable(env, name) ? storeValue(name, env[name] ?? '') : null]),
  );
}

/** The variables that a later run must share with a failure to mend it. They may differ between shards' hosts. */
export function inheritedRuntimeVariables({ env }: Setup): Record<string, StoredValue> {
  const names = Object.keys(env).filter(
    (name) => RUNTIME_VARIABLE.test(name) && !HOST_VARIABLE.test(name) && readVariable(env, name),
  );
  return Object.fromEntries(names.sort().map((name) => [name, storeValue(name, env[name] ?? '')]));
}

/** The component's changes to the environment. A value that a command printed is replaced by its digest. */
export function changesToRecord(
  { changes, payload }: Component,
  prefix: string | undefined,
): VariableChange[] {
  return changes.map((change) => {
    if (!('printed' in change)) return change;
    const { action, name, value } = change;
    return { action, name, value: `(${digestSecret(withoutHostPaths(value, { payload, prefix }))})` };
  });
}

/** A digest of what the test runs and how it is judged. Time-outs are left out, since they are compared by size. */
export function digestTest(
  test: Test,
  component: LoadedComponent,
  prefix: string | undefined,
  seed?: number,
): number {
  const { rules, env, payload, target } = component;
  const built = rules.build ? target.payload : '{built}';
  const loaded = Object.entries(test.loadVariables ?? {}).map(([name, value]) => `${name}=${value ?? ''}`);
  const variables = [...loaded, ...test.environment, ...test.environmentModifications].map((setting) =>
    setting.replace(env[APPENDED_VARIABLE.exec(setting)?.[1] ?? ''] ?? '', ''),
  );
  // The command as defined, not as listed: ctest resolves the program to a different path on each host, or to none.
  const words = [
    ...test.definition.words.map(fromBytes),
    test.workingDirectory,
    ...variables,
    ...test.requiredFiles,
  ];
  const parts = [
    withoutHostPaths(withoutScratch(words.join(' \0 ').replaceAll(built, '{built}')), { payload, prefix }),
    [test.passPatterns, test.failPatterns, test.skipPatterns, test.skipCode, test.willFail, test.disabled],
    [test.depends, test.fixturesRequired],
    rules.failsOnPurpose !== undefined && matches(rules.failsOnPurpose, test),
    rules.outputs?.flatMap((rule) => (matches(rule, test) ? rule.files : [])) ?? [],
    Array.isArray(rules.framework)
      ? rules.framework.find((rule) => appliesToTest(rule, test))
      : rules.framework,
    rules.build?.variables,
    component.getProgram(test).seeded && seed,
  ];
  // 30 bits fit V8's small integers, which need no heap allocation.
  return hash('sha256', JSON.stringify(parts), 'buffer').readUInt32BE() >>> 2;
}

/** The variables in the profile's `when: { unset: NAME }` conditions, under whichever key. */
function conditionVariables(value: unknown): string[] {
  if (typeof value !== 'object' || value === null) return [];
  const { when } = value as { when?: { unset?: unknown } };
  return [
    ...(typeof when?.unset === 'string' ? [when.unset] : []),
    ...Object.values(value).flatMap(conditionVariables),
  ];
}
