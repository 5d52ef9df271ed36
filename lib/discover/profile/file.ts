// Reads one profile, and says where in the file it is wrong.
import { join } from 'node:path';
import { type Document, LineCounter, isMap, isNode, isScalar, isSeq, parseDocument } from 'yaml';
import type * as z from 'zod';
import { greatest } from '../../base/collections.js';
import { UsageError, describeError } from '../../base/errors.js';
import { readIfAny, readUserFile } from '../../base/files.js';
import { limits } from '../../base/limits.js';
import { packageRoot } from '../../base/package.js';
import { suggestNearest } from '../../text/phrases.js';
import { PROFILE_VERSION, type ProfileData, profileSchema } from './schema.js';

export interface ProfileFile {
  data: ProfileData;
  /** An error that points at a key of this file. */
  errorAt(path: readonly PropertyKey[], message: string): UsageError;
}

/** Pairs of a shipped profile's text and its data, from the build. A pool needs them all, which takes 40 ms to parse. */
export const PARSED_PROFILES_FILE = join(packageRoot, 'dist', 'profiles.json');
let parsedProfiles: Map<string, ProfileData> | undefined;

export function readProfileFile(file: string): ProfileFile {
  const text = readUserFile(file, 'the profile', limits.profileBytes);
  parsedProfiles ??= new Map(JSON.parse(readIfAny(PARSED_PROFILES_FILE) ?? '[]') as [string, ProfileData][]);
  const data = parsedProfiles.get(text);
  return data
    ? { data, errorAt: (path, message) => parseProfile(text, file).errorAt(path, message) }
    : parseProfile(text, file);
}

export function parseProfile(text: string, file: string): ProfileFile {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, logLevel: 'error' });
  const errorOnLine = (offset: number, message: string): UsageError =>
    new UsageError(`bad profile ${file}:${lineCounter.linePos(offset).line}: ${message}`);
  const errorAt: ProfileFile['errorAt'] = (path, message) =>
    errorOnLine(offsetOf(document, path), `${path.map(String).join('.') || 'top level'}: ${message}`);

  const [syntaxError] = document.errors;
  if (syntaxError) {
    const line = text.split('\n')[lineCounter.linePos(syntaxError.pos[0]).line - 1]?.trim().slice(0, 80);
    throw errorOnLine(
      syntaxError.pos[0],
      `${syntaxError.code === 'MULTIPLE_DOCS' ? 'a profile is one YAML document' : syntaxError.message}${line ? `, at "${line}"` : ''}`,
    );
  }
  const version = document.get('version');
  if (typeof version === 'number' && version > PROFILE_VERSION) {
    throw errorAt(['version'], `version ${version} is newer than ${PROFILE_VERSION}. Upgrade rocm-ctest.`);
  }
  let value: unknown;
  try {
    value = document.toJS() ?? {};
  } catch (error) {
    throw errorAt([], describeError(error));
  }
  // Compiling the schema takes longer than checking a few dozen small files.
  const result = profileSchema.safeParse(value, { jitless: true });
  if (result.success) return { data: result.data, errorAt };
  const { path, message } = explain(result.error.issues);
  throw errorAt(path, message);
}

/** The most telling of the issues: a misspelt key before the missing one, the deepest branch of a union. */
function explain(issues: readonly z.core.$ZodIssue[]): { path: PropertyKey[]; message: string } {
  const issue = issues.find(({ code }) => code === 'unrecognized_keys') ?? issues[0];
  if (!issue) return { path: [], message: 'invalid' };
  if (issue.code === 'unrecognized_keys') {
    const [key = ''] = issue.keys;
    const known = issue.path.length === 0 ? Object.keys(profileSchema.shape) : [];
    return { path: [...issue.path, key], message: `unknown key.${suggestNearest(key, known)}` };
  }
  if (issue.code === 'invalid_key') return { path: issue.path, message: explain(issue.issues).message };
  if (issue.code === 'invalid_union' && issue.message === 'Invalid input') {
    const deepest = greatest(issue.errors.map(explain), ({ path }) => path.length);
    if (deepest) return { path: [...issue.path, ...deepest.path], message: deepest.message };
  }
  return { path: issue.path, message: issue.message.replace('received undefined', 'but the key is missing') };
}

/** Where the key is, or else the nearest enclosing one that exists. */
function offsetOf(document: Document, path: readonly PropertyKey[]): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const step of path) {
    const pair = isMap(node)
      ? node.items.find(({ key }) => isScalar(key) && String(key.value) === step)
      : undefined;
    node = isSeq(node) ? node.items[Number(step)] : pair?.value;
    const anchor = pair?.key ?? node;
    if (!isNode(anchor)) break;
    offset = anchor.range?.[0] ?? offset;
  }
  return offset;
}
