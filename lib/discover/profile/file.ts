// Reads one profile, and says where in the file it is wrong.
import { join } from 'node:path';
import { readIfAny, readUserFile } from '../../base/files.js';
import { limits } from '../../base/limits.js';
import { packageRoot } from '../../base/package.js';
import { type YamlFile, parseYamlFile } from '../yamlFile.js';
import { PROFILE_VERSION, type ProfileData, profileSchema } from './schema.js';

export type ProfileFile = Pick<YamlFile<ProfileData>, 'data' | 'errorAt'>;

/** The build's cache of [text, data] for each shipped profile. A pool needs them all, and parsing takes 40 ms. */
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
  return parseYamlFile(text, file, {
    name: 'profile',
    version: PROFILE_VERSION,
    schema: profileSchema,
    keysAt: (path) => (path.length === 0 ? Object.keys(profileSchema.shape) : []),
  });
}
