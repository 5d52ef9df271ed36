// The variables and placeholders of TheRock's pytest jobs.
import { SetupError, UsageError } from '../../base/errors.js';
import { type Environment, type Sourced, readVariable } from '../../base/inputs.js';
import { Profiles, normalizeName } from '../../discover/profile/profiles.js';
import { archMatches, parseArchs } from '../../environment/gpu/architecture.js';
import type { SourceComponent } from '../source.js';

/** TEST_CATEGORY pins a pytest job's tier, whatever TEST_TYPE says for the whole workflow. */
export function pinnedTier(
  components: readonly Sourced<string>[],
  profileFolders: readonly string[],
  env: Environment,
): Sourced<string> | undefined {
  const category = readVariable(env, 'TEST_CATEGORY');
  if (!category || components.length === 0) return undefined;
  const profiles = new Profiles(profileFolders);
  return components.every(({ value }) => profiles.get(normalizeName(value))?.pytest) ? category : undefined;
}

/** Undefined if it is unset, blank or 0. */
export function readOverride(env: Environment, name: string, most: number): number | undefined {
  const value = readVariable(env, name)?.value.trim() ?? '0';
  if (!/^\d+$/.test(value) || Number(value) > most)
    throw new UsageError(`${name}: expected a whole number from 0 to ${most}, got "${value}"`);
  return Number(value) || undefined;
}

/** Markers name exact architectures, so a family such as gfx94X is resolved by the job's GPUs or AMDGPU_TARGETS. */
export function exactArch({ arch, gpus, env }: SourceComponent): string | undefined {
  if (arch !== undefined && !arch.endsWith('X')) return arch;
  const candidates = [...gpus.flatMap((gpu) => gpu.arch ?? []), ...exactTargets(env)];
  return candidates.find((candidate) => arch === undefined || archMatches(arch, candidate));
}

/** The text with {ROCM_PATH} and {AMDGPU_TARGETS} filled in. */
export function fillIn(text: string, origin: SourceComponent): string {
  return text.replace(/\{(ROCM_PATH|AMDGPU_TARGETS)\}/g, (placeholder, name) => {
    // The variable comes first, because a job that runs on an emulator has no GPU of that kind.
    const value = name === 'ROCM_PATH' ? origin.prefix : (exactTargets(origin.env)[0] ?? exactArch(origin));
    if (value !== undefined) return value;
    const remedy =
      name === 'ROCM_PATH'
        ? 'Pass --rocm-path, or set ROCM_PATH'
        : 'Set AMDGPU_TARGETS, or pass --gpu-arch an exact architecture such as gfx942';
    throw new SetupError(
      `the tier ${origin.tier} of ${origin.name} uses ${placeholder}, which is not known here. ${remedy}.`,
    );
  });
}

function exactTargets(env: Environment): string[] {
  return parseArchs(env.AMDGPU_TARGETS ?? '').filter((target) => !target.endsWith('X'));
}
