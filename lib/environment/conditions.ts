// Evaluates a profile's placeholders and conditions.
import { machine } from 'node:os';
import { basename, dirname } from 'node:path';
import { SetupError, UsageError } from '../base/errors.js';
import { findOnPath, readIfAny, statIfAny } from '../base/files.js';
import { expandWildcards } from '../base/glob.js';
import { type Environment, readVariable } from '../base/inputs.js';
import { CAPABILITY_BITS, type Condition, PLACEHOLDER } from '../discover/profile/fields.js';
import { type VariableChange, applyChanges } from './changes.js';
import { archMatches } from './gpu/architecture.js';
import type { Gpu } from './gpu/visibility.js';

export interface ConditionContext {
  prefix?: string;
  payload: string;
  arch?: string;
  gpus?: readonly Gpu[];
  env: Environment;
  /** What the profile's rules have changed so far, for `{env:NAME}`. */
  changes?: readonly VariableChange[];
  /** The interpreter that `--python` chose. */
  python?: string;
}

export function conditionHolds(
  condition: Condition | undefined,
  conditionContext: ConditionContext,
): boolean {
  const { arch, sanitizer, exists, missing, unset, gpus = 0, lacksCapability } = condition ?? {};
  return (
    (arch === undefined ||
      [arch].flat().some((wanted) => archMatches(wanted, conditionContext.arch ?? ''))) &&
    (sanitizer === undefined || namesSanitizer(conditionContext.env, sanitizer)) &&
    (unset === undefined || conditionContext.env[unset] === undefined) &&
    gpus <= (conditionContext.gpus?.length ?? 0) &&
    (lacksCapability === undefined || !hasCapability(CAPABILITY_BITS[lacksCapability])) &&
    (exists === undefined || existingPaths(exists, conditionContext).length > 0) &&
    (missing === undefined || existingPaths(missing, conditionContext).length === 0)
  );
}

/** Matches whole words of BUILD_VARIANT, such as `asan` in `host-asan` and `asan-debug`. */
function namesSanitizer(env: Environment, sanitizer: string): boolean {
  const asWords = (name: string): string => `-${name.trim().toLowerCase().replaceAll('_', '-')}-`;
  return asWords(env.BUILD_VARIANT ?? '').includes(asWords(sanitizer));
}

function hasCapability(bit: number): boolean {
  const mask = /^CapEff:\s*([0-9a-f]+)$/m.exec(readIfAny('/proc/self/status') ?? '')?.[1] ?? '0';
  return ((BigInt(`0x${mask}`) >> BigInt(bit)) & 1n) === 1n;
}

export function expandTemplate(template: string, conditionContext: ConditionContext): string {
  return template.replace(
    PLACEHOLDER,
    (_, text: string | undefined, name: string) => text ?? placeholderValue(name, conditionContext),
  );
}

export function existingPaths(template: string, conditionContext: ConditionContext): string[] {
  if (template.endsWith('/..'))
    return existingPaths(template.slice(0, -3), conditionContext).map((path) => dirname(path));
  if (!template.includes('*'))
    return [expandTemplate(template, conditionContext)].filter((path) => statIfAny(path));
  // The folders before the first `*` stay out of the pattern, since a prefix may hold any glob character.
  const split = template.lastIndexOf('/', template.indexOf('*')) + 1;
  return expandWildcards(
    expandTemplate(template.slice(0, split), conditionContext),
    expandTemplate(template.slice(split), conditionContext),
  );
}

function placeholderValue(
  name: string,
  { prefix, payload, env, changes = [], python }: ConditionContext,
): string {
  if (name.startsWith('env:')) return valueSetByProfile(name.slice('env:'.length), changes, payload);
  if (name === 'python') return python ?? findOnPath('python3', env.PATH) ?? 'python3';
  if (name === 'payload') return payload;
  if (name === 'machine') return machine();
  if (prefix === undefined) {
    throw new SetupError(
      `the profile for ${payload} needs a ROCm prefix. Pass --rocm-path, or set ROCM_PATH.`,
    );
  }
  if (name === 'prefix') return prefix;
  // TheRock's CI runs in its checkout, with the prefix in ./build.
  return (
    readVariable(env, 'THEROCK_DIR')?.value ??
    (basename(prefix) === 'build' ? dirname(prefix) : process.cwd())
  );
}

/** The value that earlier rules set. An inherited value could be a secret, and expanded placeholders are recorded. */
function valueSetByProfile(name: string, changes: readonly VariableChange[], payload: string): string {
  const value = applyChanges({}, changes)[name];
  if (value === undefined)
    throw new UsageError(
      `the profile for ${payload} uses {env:${name}}, but no earlier rule of it sets ${name}`,
    );
  return value;
}
