// Finds out where the tests are and what they will run with, before any payload is loaded.
import { hash } from 'node:crypto';
import { resolve } from 'node:path';
import { SetupError, UsageError } from '../base/errors.js';
import { realPathIfAny } from '../base/files.js';
import type { Environment, Sourced } from '../base/inputs.js';
import { type Location, locateComponents, sourceFolder } from '../discover/components.js';
import { readRocmVersion } from '../discover/layout.js';
import type { LocatedComponent } from '../discover/pool.js';
import { Profiles, normalizeName } from '../discover/profile/profiles.js';
import { hasSource, withoutSources } from '../discover/profile/sourceKeys.js';
import { type VariableChange, applyChanges } from '../environment/changes.js';
import { commonChanges } from '../environment/common.js';
import { expandTemplate, conditionHolds } from '../environment/conditions.js';
import { type Allocation, detectGpus } from '../environment/gpu/gpus.js';
import { profileChanges } from '../environment/profileChanges.js';
import { type PythonChoice, PythonChooser } from '../environment/python/choice.js';
import { exposePython } from '../environment/python/path.js';
import { showVariable } from '../environment/secrets.js';
import { describeInherited, dropInherited } from '../frameworks/variables.js';
import { ALL_TIERS, DEFAULT_TIER, knownTiers } from '../plan/tiers.js';
import type { Context } from '../process/context.js';
import { amendProfile, isPresent } from '../sources/index.js';
import type { SourceProfile } from '../sources/source.js';
import { parseDuration } from '../text/duration.js';
import { suggestNearest } from '../text/phrases.js';
import { chooseArch, warnAboutArchitecture } from './architecture.js';
import { tierForNames } from './namedTier.js';
import type { Request } from './request.js';

export interface Component extends LocatedComponent {
  /** The profile with its conditions evaluated, or the generic rules. */
  rules: Omit<SourceProfile, 'timeout'> & { timeoutSeconds?: number };
  /** Everything that we change in the inherited environment, in order. */
  changes: readonly VariableChange[];
  env: Environment;
  /** The interpreter that was chosen from `--python`, or why none is suitable. */
  python?: PythonChoice;
}

export interface Setup {
  request: Request;
  prefix?: string;
  tier: string;
  arch?: string;
  /** For programs that draw their cases at random. */
  seed: number;
  allocation: Allocation;
  /** The changes that all components share. `env` is the result. */
  changes: readonly VariableChange[];
  env: Environment;
  components: Component[];
  /** What was left out for a reason that the user did not choose, a sentence each. */
  omissions: string[];
}

/** With `onUnfit`, a component whose environment cannot be built is left out, and the others go on. */
export async function setUp(
  request: Request,
  context: Context,
  onUnfit?: (component: LocatedComponent, error: SetupError) => void,
): Promise<Setup> {
  const profiles = new Profiles(request.profileFolders);
  // A source can bring tiers of its own, which are known only once it has been found.
  const namesSource = request.components.some(({ value }) =>
    hasSource(profiles.get(normalizeName(value)) ?? {}),
  );
  if (request.tier && !namesSource) checkTier(request.tier, profiles, []);
  const { tier, prefix, components: located, omissions } = locate(request, profiles, context);
  for (const omission of omissions) context.log.warn(omission);
  const changes = [...commonChanges(prefix, context.env), ...dropInherited(context.env)];
  const env = applyChanges(context.env, changes);
  const allocation = await detectGpus(env, context);
  const arch = chooseArch(request, allocation.gpus);

  const seed = request.settings.seed ?? defaultSeed(prefix);

  const setup: Setup = {
    request,
    prefix,
    tier,
    arch,
    seed,
    allocation,
    changes,
    env,
    components: [],
    omissions,
  };
  const chooser = request.pythons?.length ? new PythonChooser(request.pythons, context) : undefined;
  for (const candidate of located) {
    try {
      const component = await applyProfile(locateBuildProject(candidate, setup), setup, context);
      setup.components.push(chooser ? await applyPython(component, chooser, request, context) : component);
    } catch (error) {
      if (!onUnfit || !(error instanceof SetupError)) throw error;
      onUnfit(candidate, error);
    }
  }
  if (request.tier && namesSource && setup.components.length === located.length)
    checkTier(request.tier, profiles, setup.components);
  return setup;
}

function locate(request: Request, profiles: Profiles, { env, log }: Context): Location & { tier: string } {
  const inTier = (tier: string): Location & { tier: string } => {
    const sourcesIn = (prefix?: string): string[] =>
      findUnnamedSources({ request, prefix, tier, env, components: [] });
    return { tier, ...locateComponents({ ...request, tier, sourcesIn }, profiles, env, log) };
  };
  const location = inTier(normalizeName(request.tier?.value ?? DEFAULT_TIER));
  const names = request.tier ? [] : [...request.filters.names];
  // A run has one tier, so only a single component can choose it.
  const [only, another] = location.components;
  const tier =
    only && !another && names.length > 0 ? tierForNames(names, only, location.prefix) : location.tier;
  return tier === location.tier ? location : inTier(tier);
}

/** Derived from the ROCm version: shards agree on the seed without communicating, and a new version draws new cases. */
function defaultSeed(prefix: string | undefined): number {
  const version = prefix === undefined ? undefined : readRocmVersion(prefix);
  return hash('sha256', version ?? '', 'buffer').readUInt32BE() >>> 1;
}

/** Resolves `build.source`. It may depend on the working directory or a variable, so a rerun must name the folder. */
function locateBuildProject(
  candidate: LocatedComponent,
  { prefix, env }: Pick<Setup, 'prefix' | 'env'>,
): LocatedComponent {
  const profile: SourceProfile = candidate.profile ?? {};
  const source = candidate.fromSource && !candidate.named ? profile.build?.source : undefined;
  if (source === undefined) return candidate;
  const folder = resolve(
    candidate.payload,
    expandTemplate(source, { prefix, payload: candidate.payload, env }),
  );
  return { ...candidate, payload: realPathIfAny(folder) ?? folder, named: true };
}

/** The components with a source that are present but were not asked for. A pool does not include such components. */
export function findUnnamedSources(
  setup: Pick<Setup, 'request' | 'prefix' | 'tier' | 'arch' | 'env' | 'components'>,
): string[] {
  const { request, prefix, tier, arch, env, components } = setup;
  if (prefix === undefined) return [];
  return new Profiles(request.profileFolders).all().flatMap((profile) => {
    if (!hasSource(profile) || components.some(({ name }) => normalizeName(name) === profile.name)) return [];
    const candidate = {
      name: profile.name,
      payload: sourceFolder(profile, prefix, tier),
      profile,
      fromSource: true,
    };
    return isPresent(profile, { prefix, payload: locateBuildProject(candidate, setup).payload, arch, env })
      ? profile.name
      : [];
  });
}

async function applyProfile(
  component: LocatedComponent,
  { request, prefix, tier, arch, allocation, changes, env }: Setup,
  context: Context,
): Promise<Component> {
  const conditionContext = { prefix, payload: component.payload, arch, gpus: allocation.gpus, env, changes };
  const profile: SourceProfile = component.profile ?? {};
  const origin = {
    ...conditionContext,
    name: component.name,
    tier,
    lanes: request.settings.gpus,
  };
  const {
    timeout,
    exclude = [],
    ...rest
  } = component.fromSource ? amendProfile(profile, origin, context) : withoutSources(profile);
  const limit = Array.isArray(timeout)
    ? timeout.find(({ when }) => conditionHolds(when, conditionContext))?.limit
    : timeout;
  const own = await profileChanges(rest.environment ?? [], conditionContext, context.supervisor);
  const rules = {
    ...rest,
    timeoutSeconds: limit === undefined ? undefined : parseDuration(String(limit)),
    exclude: exclude.filter(
      (rule) =>
        conditionHolds({ arch: rule.arch }, conditionContext) && conditionHolds(rule.when, conditionContext),
    ),
  };
  return { ...component, rules, changes: [...changes, ...own], env: applyChanges(env, own) };
}

async function applyPython(
  component: Component,
  chooser: PythonChooser,
  { preflight }: Request,
  { env, log }: Context,
): Promise<Component> {
  const python = await chooser.choose(component.rules.requires?.python?.minimum, component.env);
  const { file, versionProblem } = python;
  if (versionProblem !== undefined && !preflight) {
    if (file === undefined)
      throw new SetupError(`${versionProblem}\nPass --python the path of an interpreter that starts.`);
    log.warn(`${component.name}: ${versionProblem}\nGoing on with ${file}.`);
  }
  const changes = file === undefined ? component.changes : exposePython(file, env, component.changes);
  return { ...component, python, changes, env: applyChanges(env, changes) };
}

/** Tells the user what we dropped from their environment, and what in it looks wrong. */
export function logEnvironment(setup: Setup, { env, log }: Context): void {
  for (const change of setup.changes) {
    if (change.action !== 'unset') continue;
    log.info(
      { variable: change.name },
      `dropping ${showVariable(change.name, env[change.name])}: ${change.reason}`,
    );
  }
  for (const sentence of describeInherited(setup.env)) log.warn(sentence);
  warnAboutArchitecture(setup, { log });
}

function checkTier(
  { value, source }: Sourced<string>,
  profiles: Profiles,
  components: readonly Component[],
): void {
  const tier = normalizeName(value);
  // Reading every profile is only worth it for a name that is not a standard one.
  if (tier === ALL_TIERS || knownTiers([]).includes(tier)) return;
  const known = [...knownTiers([...profiles.all(), ...components.map(({ rules }) => rules)]), ALL_TIERS];
  if (known.includes(tier)) return;
  throw new UsageError(
    `${source}: unknown tier "${value.trim()}".${suggestNearest(tier, known)} The tiers are ${known.join(', ')}.`,
  );
}
