import { realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { SetupError } from '../base/errors.js';
import { isDirectory, isFile } from '../base/files.js';
import { type Environment, type Log, type Sourced, readVariable } from '../base/inputs.js';
import { packageRoot } from '../base/package.js';
import { VERSION_FILE, hasLibraries, installsInside, linkedInstalls } from './layout.js';
import { SEARCH_FOLDERS, findTestFolders, isPayload } from './payloads.js';

const DEFAULT_PREFIX = '/opt/rocm';
/** Node's global packages live in these, and that does not make them a ROCm install. */
const SYSTEM_PREFIXES = ['/usr', '/usr/local'];

interface PrefixHints {
  /** From `--rocm-path`. */
  prefix?: Sourced<string>;
  /** A payload folder that the user named. */
  payload?: string;
}

/** The real path of the ROCm install. Undefined only if the user gave a payload folder and no install was found. */
export function findPrefix(hints: PrefixHints, env: Environment, log: Log): string | undefined {
  const given = hints.prefix ?? prefixFromVariables(env, log);
  if (given) return checkPrefix(given);
  const found =
    (hints.payload === undefined ? undefined : prefixAround(hints.payload)) ?? prefixAroundPackage();
  if (found !== undefined) return found;
  if (hints.payload !== undefined && !hasLibraries(DEFAULT_PREFIX)) return undefined;
  if (isDirectory(DEFAULT_PREFIX)) return checkPrefix({ value: DEFAULT_PREFIX, source: 'the default' });
  throw new SetupError(
    `no ROCm prefix: ${DEFAULT_PREFIX} does not exist. Pass --rocm-path, or set ROCM_PATH or THEROCK_BIN_DIR.`,
  );
}

/** The payload that this package is installed in, if any. */
export function findEnclosingPayload(): string | undefined {
  return ancestors(packageRoot).find(isPayload);
}

function prefixFromVariables(env: Environment, log: Log): Sourced<string> | undefined {
  const binFolder = readVariable(env, 'THEROCK_BIN_DIR');
  const rocmPath = readVariable(env, 'ROCM_PATH');
  if (!binFolder) return rocmPath;
  if (!isDirectory(binFolder.value)) {
    throw new SetupError(
      `THEROCK_BIN_DIR: ${resolve(binFolder.value)} is not a folder. Point it at the bin folder of a ROCm install.`,
    );
  }
  const value = dirname(realpathSync(binFolder.value));
  if (rocmPath && !(isDirectory(rocmPath.value) && realpathSync(rocmPath.value) === value)) {
    log.warn(`ROCM_PATH is ${rocmPath.value}, but THEROCK_BIN_DIR lies in ${value}; using ${value}`);
  }
  return { value, source: binFolder.source };
}

function checkPrefix({ value, source }: Sourced<string>): string {
  const remedy = 'Point it at the top folder of a ROCm install.';
  if (!isDirectory(value))
    throw new SetupError(`${source}: the prefix ${resolve(value)} is not a folder. ${remedy}`);
  const prefix = realpathSync(value);
  if (hasLibraries(prefix)) return prefix;
  const linked = linkedInstalls(prefix).filter(hasLibraries);
  const installs = linked.length > 0 ? linked : installsInside(prefix);
  // `isolate` has its own flags for prefixes.
  const flag = source.startsWith('--') ? source : '--rocm-path';
  const advice = installs.length > 0 ? `Pass ${flag} ${installs.join(' or ')}.` : remedy;
  throw new SetupError(`${source}: the prefix ${prefix} has neither lib nor lib64. ${advice}`);
}

function prefixAround(payload: string): string | undefined {
  const folders = [payload, ...ancestors(payload)];
  // A build tree also has lib/ and tests/, but it is no install.
  if (folders.some((folder) => isFile(join(folder, 'CMakeCache.txt')) && isPayload(folder))) return undefined;
  return folders
    .filter((folder) => SEARCH_FOLDERS.includes(basename(folder)))
    .map((folder) => dirname(folder))
    .find((folder) => folder !== '/' && hasLibraries(folder));
}

function prefixAroundPackage(): string | undefined {
  return ancestors(packageRoot).find((folder) => {
    if (folder === '/' || !hasLibraries(folder)) return false;
    if (isFile(join(folder, VERSION_FILE))) return true;
    return !SYSTEM_PREFIXES.includes(folder) && findTestFolders(folder).folders.size > 0;
  });
}

/** Nearest first. */
function ancestors(path: string): string[] {
  const parent = dirname(path);
  return parent === path ? [] : [parent, ...ancestors(parent)];
}
