// Finds the folders that hold a CTestTestfile.cmake, and their links: the `subdirs()` and `include()` lines by which
// one test file loads another.
import { type Dirent, constants, readdirSync, realpathSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { reachable } from '../base/collections.js';
import { SetupError } from '../base/errors.js';
import { accessError, isDirectory, isFile, isInside, readIfAny } from '../base/files.js';
import { glob } from '../base/glob.js';

export const TEST_FILE = 'CTestTestfile.cmake';
export const PROJECT_FILE = 'CMakeLists.txt';
export const SEARCH_FOLDERS = ['bin', 'libexec', 'share', 'tests'];
export const MAKE_WRITABLE =
  'Copy the prefix to a writable place and pass that as --rocm-path, or give this user write access.';

export function isPayload(folder: string): boolean {
  return isFile(join(folder, TEST_FILE));
}

/** Whether permissions keep this user from reading the folder's test file, or from seeing if there is one. */
export function isDenied(folder: string): boolean {
  return accessError(join(folder, TEST_FILE), constants.R_OK) === 'EACCES';
}

/** ctest silently treats an unreadable test file as absent, so we have to check. */
export function requireReadable(folder: string, context: string): void {
  if (!isDenied(folder)) return;
  throw new SetupError(
    `${context}: cannot read ${join(folder, TEST_FILE)}: permission denied. ` +
      'Give this user access to the file and its folders.',
  );
}

interface FoundPayloads {
  /** Maps each folder's real path to the path below the prefix by which it was reached. */
  folders: Map<string, string>;
  unreadable: string[];
}

export function findTestFolders(prefix: string): FoundPayloads {
  const found: FoundPayloads = { folders: new Map(), unreadable: [] };
  const walked = new Set<string>();
  const starts = SEARCH_FOLDERS.map((name) => join(prefix, name));

  // fast-glob would follow a symlink loop until the path is too long, so symlinks are queued here instead, and no real
  // folder is read twice. Dropping plain files first also spares fast-glob nearly all its work.
  const readFolder =
    (root: string, start: string) =>
    (folder: string): Dirent[] => {
      if (walked.has(folder)) return [];
      walked.add(folder);
      const reachedPath = join(start, folder.slice(root.length));
      try {
        return readdirSync(folder, { withFileTypes: true }).filter((entry) => {
          if (entry.name === TEST_FILE || entry.isDirectory()) return true;
          if (entry.isSymbolicLink() && isDirectory(`${folder}/${entry.name}`))
            starts.push(join(reachedPath, entry.name));
          return false;
        });
      } catch {
        found.unreadable.push(reachedPath);
        return [];
      }
    };

  for (const start of starts) {
    if (!isDirectory(start)) continue;
    const root = realpathSync(start);
    if (isInside(prefix, root)) continue;
    const files = glob(root, `**/${TEST_FILE}`, {
      followSymbolicLinks: false,
      // An installed copy of this package holds an example prefix.
      ignore: ['**/node_modules/**'],
      readFolder: readFolder(root, start),
    });
    for (const folder of files.map((file) => dirname(file))) {
      if (isPayload(join(root, folder))) found.folders.set(join(root, folder), join(start, folder));
      else if (isDenied(join(root, folder))) found.unreadable.push(join(start, folder));
    }
  }
  return found;
}

export interface Links {
  /** The absolute folders of the `subdirs()` and `include()` lines that ctest is sure to follow. Some may not exist. */
  targets: string[];
  /** The file holds nothing but links, and so no tests of its own. */
  onlyLinks: boolean;
  /** The file may load others than `targets`: a link has a variable, a condition or another file name. */
  openEnded: boolean;
}

const ANY_LINK = /\b(?:subdirs|add_subdirectory|include)\s*\(/i;
const CODE = /^[ \t]*(?:[^#\s]|#\[)/m;
const LINK =
  /^\s*(?:subdirs|add_subdirectory)\s*\(((?:\s*(?:"[^"$\\;]*"|[^\s"$\\;()#[]+(?=[\s)])))*)\s*\)\s*(?:#.*)?$/i;
const INCLUDE = /^\s*include\s*\(\s*"?([^"$\\;()]+)\/CTestTestfile\.cmake"?\s*\)\s*$/;
const OTHER_COMMAND =
  /^[ \t]*(?!(?:add_test|set_(?:tests|directory)_properties|subdirs|if|elseif|else|endif)\b)\w+[ \t]*\(/im;
const READS_OTHER_FILES =
  /\bEXISTS\s|^[ \t]*(?:(?:execute_process|discover_tests|find_\w+)\s*\(|file\s*\(\s*(?:GLOB|READ|STRINGS))/im;
const OPENS_BLOCK = /^\s*(?:if|foreach|while|function|macro)\s*\(/i;
const CLOSES_BLOCK = /^\s*end(?:if|foreach|while|function|macro)\s*\(/i;

/**
 * Reads only literal, unconditional lines. Missing a link is harmless, as a test that is reached twice is also
 * recognised in the listings; seeing one that ctest does not follow would lose tests.
 */
export function readLinks(folder: string): Links {
  return parseLinks(readIfAny(join(folder, TEST_FILE)), folder);
}

function parseLinks(text: string | undefined, folder: string): Links {
  if (text === undefined) return { targets: [], onlyLinks: false, openEnded: false };
  // Fast path: a file with thousands of tests and no link need not be parsed line by line.
  if (!ANY_LINK.test(text)) return { targets: [], onlyLinks: !CODE.test(text), openEnded: false };
  const links: Links = { targets: [], onlyLinks: true, openEnded: false };
  let depth = 0;
  for (const line of text.replace(/#?\[(=*)\[[^]*?\]\1\]/g, '$$').split('\n')) {
    if (/^\s*(#|$)/.test(line)) continue;
    if (/^\s*return\s*\(/i.test(line)) return { ...links, onlyLinks: false, openEnded: true };
    if (OPENS_BLOCK.test(line)) depth++;
    else if (CLOSES_BLOCK.test(line)) depth--;
    const words =
      depth === 0 ? (LINK.exec(line)?.[1] ?? INCLUDE.exec(line)?.[1]?.replace(/.+/, '"$&"')) : undefined;
    if (words === undefined) {
      links.onlyLinks = false;
      links.openEnded ||= ANY_LINK.test(line);
    }
    for (const [word] of words?.matchAll(/"[^"]*"|\S+/g) ?? []) {
      links.targets.push(resolve(folder, word.replaceAll('"', '')));
    }
  }
  return links;
}

export interface LinkedPayloads {
  /** The real paths of the payload and of every payload that it is sure to load. */
  folders: ReadonlySet<string>;
  /** It may load further payloads that we cannot determine. */
  openEnded: boolean;
  /** Its files may do more than declare tests. */
  runsCode: boolean;
  /** Its tests may depend on files besides its test files, as with `if(EXISTS)` or a missing link target. */
  readsOtherFiles: boolean;
}

/** Follows a payload's links, and refuses one that ctest would load only in part. */
export function followLinks(payload: string, prefix = payload): LinkedPayloads {
  const context = `cannot load the payload ${payload}`;
  requireReadable(payload, context);
  let openEnded = false;
  const absent: string[] = [];
  const texts: string[] = [];
  const folders = reachable([payload], (folder) => {
    const text = readIfAny(join(folder, TEST_FILE));
    const links = parseLinks(text, folder);
    texts.push(text ?? '');
    openEnded ||= links.openEnded;
    absent.push(...links.targets.filter((target) => !isPayload(target)));
    // Check only plausible targets. A stale path from the build machine may lie in a folder that we cannot search.
    const isPlausible = (target: string): boolean =>
      isInside(target, payload) || isInside(target, prefix) || isDirectory(target);
    for (const target of links.targets.filter(isPlausible)) requireReadable(target, context);
    return realPayloads(links.targets);
  });
  const mentions = (pattern: RegExp): boolean => openEnded || texts.some((text) => pattern.test(text));
  return {
    folders,
    openEnded,
    runsCode: mentions(OTHER_COMMAND),
    readsOtherFiles: absent.length > 0 || mentions(READS_OTHER_FILES),
  };
}

export function realPayloads(paths: readonly string[]): string[] {
  return paths.filter(isPayload).map((path) => realpathSync(path));
}
