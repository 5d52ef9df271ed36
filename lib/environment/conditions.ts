// Evaluates a profile's placeholders and conditions.
import { machine } from 'node:os';
import { basename, dirname } from 'node:path';
import { SetupError } from '../base/errors.js';
import { statIfAny } from '../base/files.js';
import { expandWildcards } from '../base/glob.js';
import { type Environment, readVariable } from '../base/inputs.js';
import type { Condition } from '../discover/profile/schema.js';
import { archMatches } from './gpu/architecture.js';

export interface Circumstances {
  prefix?: string;
  payload: string;
  arch?: string;
  env: Environment;
}

export function holds(condition: Condition | undefined, circumstances: Circumstances): boolean {
  const { arch, sanitizer, exists, missing } = condition ?? {};
  const variant = circumstances.env.BUILD_VARIANT?.trim().toLowerCase();
  return (
    (arch === undefined || [arch].flat().some((wanted) => archMatches(wanted, circumstances.arch ?? ''))) &&
    (sanitizer === undefined || variant === sanitizer.toLowerCase()) &&
    (exists === undefined || existingPaths(exists, circumstances).length > 0) &&
    (missing === undefined || existingPaths(missing, circumstances).length === 0)
  );
}

export function expand(template: string, circumstances: Circumstances): string {
  return template.replace(/\{(\w+)\}/g, (_, name: string) => valueOf(name, circumstances));
}

export function existingPaths(template: string, circumstances: Circumstances): string[] {
  if (template.endsWith('/..'))
    return existingPaths(template.slice(0, -3), circumstances).map((path) => dirname(path));
  if (!template.includes('*')) return [expand(template, circumstances)].filter((path) => statIfAny(path));
  // The fixed start is kept out of the pattern, since a prefix may hold any glob character.
  const split = template.lastIndexOf('/', template.indexOf('*')) + 1;
  return expandWildcards(
    expand(template.slice(0, split), circumstances),
    expand(template.slice(split), circumstances),
  );
}

function valueOf(name: string, { prefix, payload, env }: Circumstances): string {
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
