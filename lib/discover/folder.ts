// Locates a payload whose folder the user gave, by `--ctest-dir` or a profile's `payloadVariable`.
import { realpathSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { SetupError, UsageError } from '../base/errors.js';
import { isDirectory, isFile } from '../base/files.js';
import type { Log, Sourced } from '../base/inputs.js';
import { suggestNearest } from '../text/phrases.js';
import { shellCommand } from '../text/shell.js';
import { PROJECT_FILE, TEST_FILE, isPayload, requireReadable } from './payloads.js';
import { type LocatedComponent, listPayloadPaths } from './pool.js';
import { type Profile, type Profiles, normalizeName } from './profile/profiles.js';
import { hasSource } from './profile/sourceKeys.js';

/** The one component of a run with `--ctest-dir`. */
export function locateFolder(
  folder: Sourced<string>,
  requests: readonly Sourced<string>[],
  profiles: Profiles,
  log: Log,
): LocatedComponent {
  const [request, another] = requests;
  if (another)
    throw new UsageError(`${folder.source} is one payload, but several components were named. Name one.`);
  const requested = request && profiles.get(normalizeName(request.value));
  if (requested) return locateWithProfile(folder, requested);

  const payload = checkPayload(folder);
  const paths = [resolve(folder.value), payload];
  const ownName = basename(resolve(folder.value));
  const isHere = (place: string): boolean => paths.some((path) => path.endsWith(join('/', place, '.')));
  const profile =
    profiles
      .all()
      .find((candidate) => !candidate.onlyWhenNamed && listPayloadPaths(candidate).some(isHere)) ??
    profiles.get(normalizeName(ownName));
  if (!request || normalizeName(request.value) === normalizeName(ownName))
    return { name: profile?.name ?? ownName, payload, profile, named: true };

  const name = request.value.trim();
  const rules = profile ? `the profile of ${profile.name}` : 'the generic rules';
  log.warn(
    `${request.source}: no profile is named "${name}", so ${payload} runs under that name with ${rules}.` +
      suggestNearest(name, profiles.names()),
  );
  return { name, payload, profile, named: true };
}

/** For a profile with a source, the folder is taken as the source folder, unless it is already a payload. */
export function locateWithProfile(folder: Sourced<string>, profile: Profile): LocatedComponent {
  const fromSource = hasSource(profile) && isDirectory(folder.value) && !isPayload(folder.value);
  const payload = fromSource ? realpathSync(folder.value) : checkPayload(folder);
  return { name: profile.name, payload, profile, named: true, fromSource };
}

function checkPayload({ value, source }: Sourced<string>): string {
  if (isPayload(value)) return realpathSync(value);
  const folder = resolve(value);
  requireReadable(folder, source);
  if (isFile(join(folder, PROJECT_FILE))) {
    const configure = shellCommand(['cmake', '-S', folder, '-B', 'build-tests']);
    throw new SetupError(
      `${source}: ${folder} holds a ${PROJECT_FILE} but no ${TEST_FILE}, so it has to be built first:\n` +
        `  ${configure} && cmake --build build-tests\n` +
        'Then pass --ctest-dir build-tests. Or name a component whose profile has the key "build", which does both steps.',
    );
  }
  const problem = isDirectory(value) ? `holds no ${TEST_FILE}` : 'is not a folder';
  throw new SetupError(`${source}: ${folder} ${problem}. Point it at a folder with a ${TEST_FILE}.`);
}
