// A ROCm prefix with real test programs: from the cache, or else fetched and laid out.
import * as fs from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import glob from 'fast-glob';
import { findOnPath } from '../../../dist/base/files.js';
import { openArchive, RELEASE } from './apt.js';
import { cachedPath, createOnce, defaultCacheFolder, withCacheLock } from './cache.js';
import { components, usualComponents } from './components.js';
import { layOut } from './layout.js';
import { packageGroups } from './packages.js';

/** Each program that a fetch starts, and the Debian package that has it. */
const TOOLS = { 'apt-get': 'apt', 'dpkg-deb': 'dpkg', flock: 'util-linux', tar: 'tar' };

/**
 * The path of a prefix with the components of these `names`. `hip` is `real` or `stand-in`.
 * `log` is told of each slow step.
 */
export async function realPrefix({ hip, names = usualComponents, log = () => {} }) {
  const unknown = names.find((name) => !Object.hasOwn(components, name));
  if (unknown !== undefined) {
    throw new Error(`unknown component "${unknown}". Choose from ${Object.keys(components).join(', ')}`);
  }
  names = [...new Set(names)].sort();
  const usesHip = names.some((name) => components[name].usesHip);
  const withStandIn = usesHip && hip === 'stand-in';
  const hipGroups = usesHip ? [withStandIn ? 'hip-headers' : 'hip-runtime'] : [];
  const groups = [...new Set(['base', ...hipGroups, ...names.flatMap((name) => components[name].groups)])];

  const cache = realCacheFolder();
  const roots = groups.map((group) => cachedPath(cache, group, [RELEASE, packageGroups[group]]));
  // The prefix links to the roots by absolute paths, so a cache that has moved gets a new one.
  const prefix = cachedPath(cache, 'prefix', [names, roots, withStandIn, ownSources()]);
  if ([prefix, ...roots].every((path) => fs.existsSync(path))) return prefix;

  checkMachine(withStandIn ? { ...TOOLS, 'g++': 'g++' } : TOOLS);
  await withCacheLock(cache, async (scratch) => {
    let unpack;
    for (const [index, group] of groups.entries()) {
      await createOnce(roots[index], scratch, async (folder) => {
        log(`Fetching Debian's packages: ${group}`);
        unpack ??= await openArchive(join(scratch, 'apt'));
        await unpack(packageGroups[group], folder);
      });
    }
    await createOnce(prefix, scratch, (folder) => {
      log(`Laying out ${names.join(', ')}`);
      return layOut(folder, { names, roots, withStandIn });
    });
  });
  return prefix;
}

/** Without symbolic links, since the loader reports the real paths of libraries. */
function realCacheFolder() {
  const folder = defaultCacheFolder();
  try {
    fs.mkdirSync(folder, { recursive: true });
  } catch (cause) {
    throw new Error(`cannot create ${folder} (${cause.code}). Set ROCM_CTEST_REAL_CACHE to another folder`, {
      cause,
    });
  }
  return fs.realpathSync(folder);
}

/** The text of all that decides what is in a prefix, the stand-ins included. */
function ownSources() {
  const cwd = fileURLToPath(new URL('.', import.meta.url));
  const files = glob.sync('**/*.{js,cpp,h,map,py}', { cwd }).sort();
  return files.map((file) => fs.readFileSync(join(cwd, file), 'utf8'));
}

function checkMachine(tools) {
  if (process.arch !== 'x64') throw new Error(`the real programs need x86-64, and this is ${process.arch}`);
  for (const [tool, debianPackage] of Object.entries(tools)) {
    if (findOnPath(tool, process.env.PATH) === undefined) {
      throw new Error(
        `${tool} is not on PATH. The real programs need Debian, with its package ${debianPackage}`,
      );
    }
  }
}
