// What the user should know about a selection that looks different from what was asked for.
import type { Log } from '../base/inputs.js';
import { archMatches } from '../environment/gpu/architecture.js';
import { describeExclusion } from '../model/exclusion.js';
import type { Filters } from '../plan/select.js';
import { Tiers } from '../plan/tiers.js';
import { count, listQuoted, listSome } from '../text/phrases.js';
import type { Setup } from './setup.js';
import { matchedPatterns } from './cases.js';
import type { LoadedComponent } from './suite.js';

export function warnAboutUnmatchedPatterns(
  { name, profile, unmatchedPatterns }: LoadedComponent,
  log: Log,
): void {
  if (unmatchedPatterns.length === 0) return;
  const patterns = listQuoted(unmatchedPatterns);
  log.warn({ component: name }, `${name}: no test matches ${patterns} of the profile ${profile?.file ?? ''}`);
}

/** A family such as gfx94X does not choose a variant for gfx942, as in TheRock's runner. */
export function warnAboutPassedOverVariant(
  { name, tests, rules }: LoadedComponent,
  { tier, arch, request, allocation }: Setup,
  log: Log,
): void {
  if (!arch?.endsWith('X')) return;
  const actual = allocation.gpus.find((gpu) => archMatches(arch, gpu.arch ?? ''))?.arch;
  const tiers = new Tiers(tests, rules);
  const variant = tiers.variantFor(tier, actual);
  if (variant === undefined || variant === tiers.variantFor(tier, arch)) return;
  log.warn(
    { component: name },
    `${name}: ${request.arch?.source ?? 'AMDGPU_FAMILIES'} says ${arch}, which passes over the tier's variant for ${variant}; --gpu-arch ${actual ?? variant} would choose it`,
  );
}

/** Warns of tests that only another build configuration has. Returns an omission if the filters would select any. */
export function reportUnavailable(
  { name, unavailable }: LoadedComponent,
  { names, include, exclude }: Filters,
  ignored: ReadonlyMap<string, string>,
  log: Log,
): string[] {
  const describe = (tests: readonly string[]): string =>
    `${name}: leaving out ${count(tests.length, 'test')} that only another build configuration has ` +
    `(${listSome(tests, 3)}); --build-config chooses one`;
  if (unavailable.length > 0) log.warn({ component: name }, describe(unavailable));
  const wanted = unavailable.filter(
    (test) =>
      (names.size === 0 || names.has(test)) &&
      (include.length === 0 || include.some((pattern) => pattern.test(test))) &&
      !exclude.some((pattern) => pattern.test(test)) &&
      !ignored.has(test),
  );
  return wanted.length > 0 ? [describe(wanted)] : [];
}

export function warnAboutNamedCases(components: readonly LoadedComponent[], log: Log): void {
  const lost = matchedPatterns(components).filter(
    (pattern) => !components.some(({ keptPatterns }) => keptPatterns.has(pattern)),
  );
  if (lost.length > 0)
    log.warn(`--case names ${listQuoted(lost)}, which an ignore list or the profile leaves out`);
}

/** Warns if a test that `--test` names is left out, as the run could still pass. An empty selection is an error. */
export function warnAboutNamedTests(
  components: readonly LoadedComponent[],
  names: ReadonlySet<string>,
  log: Log,
): void {
  if (names.size === 0) return;
  const running = new Set(components.flatMap(({ selected }) => selected.map(({ name }) => name)));
  if (running.size === 0) return;
  for (const { name: component, leftOut } of components) {
    for (const [{ name }, reason] of leftOut) {
      if (names.has(name) && !running.has(name) && reason.kind !== 'owned-elsewhere')
        log.warn(
          { component },
          `${component}: --test names "${name}", which is left out (${describeExclusion(reason)})`,
        );
    }
  }
}
