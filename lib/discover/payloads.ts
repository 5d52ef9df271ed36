// Finds the folders that hold a CTestTestfile.cmake, and which of them lead to others.
import { type Dirent, readdirSync, realpathSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { isDirectory, isFile, isInside, readIfAny } from '../base/files.js';
import { glob } from '../base/glob.js';

export const TEST_FILE = 'CTestTestfile.cmake';
export const SEARCH_FOLDERS = ['bin', 'libexec', 'share', 'tests'];

export function isPayload(folder: string): boolean {
  return isFile(join(folder, TEST_FILE));
}

export interface Found {
  /** Each folder's real path, with the path below the prefix by which it was reached. */
  folders: Map<string, string>;
  unreadable: string[];
}

export function findTestFolders(prefix: string): Found {
  const found: Found = { folders: new Map(), unreadable: [] };
  const walked = new Set<string>();
  const starts = SEARCH_FOLDERS.map((name) => join(prefix, name));

  // fast-glob would follow a link that loops until the path is too long, so links are queued here instead,
  // and no real folder is read twice. Dropping plain files first also spares fast-glob nearly all its work.
  const readFolder =
    (root: string, start: string) =>
    (folder: string): Dirent[] => {
      if (walked.has(folder)) return [];
      walked.add(folder);
      const shown = join(start, folder.slice(root.length));
      try {
        return readdirSync(folder, { withFileTypes: true }).filter((entry) => {
          if (entry.name === TEST_FILE || entry.isDirectory()) return true;
          if (entry.isSymbolicLink() && isDirectory(`${folder}/${entry.name}`))
            starts.push(join(shown, entry.name));
          return false;
        });
      } catch {
        found.unreadable.push(shown);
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
    }
  }
  return found;
}

export interface Links {
  /** The absolute folders of the `subdirs()` and `include()` lines that ctest is sure to follow. Some may not exist. */
  targets: string[];
  /** The file holds nothing but those lines, and so no tests of its own. */
  onlyLinks: boolean;
}

const LINK =
  /^\s*(?:subdirs|add_subdirectory)\s*\(((?:\s*(?:"[^"$\\;]*"|[^\s"$\\;()#[]+(?=[\s)])))*)\s*\)\s*(?:#.*)?$/i;
const INCLUDE = /^\s*include\s*\(\s*"?([^"$\\;()]+)\/CTestTestfile\.cmake"?\s*\)\s*$/;
const OPENS_BLOCK = /^\s*(?:if|foreach|while|function|macro)\s*\(/i;
const CLOSES_BLOCK = /^\s*end(?:if|foreach|while|function|macro)\s*\(/i;

/**
 * Reads only literal, unconditional lines. Missing a link is harmless, as a test that is reached twice is also
 * recognised in the listings; seeing one that ctest does not follow would lose tests.
 */
export function readLinks(folder: string): Links {
  const text = readIfAny(join(folder, TEST_FILE));
  if (text === undefined) return { targets: [], onlyLinks: false };
  const links: Links = { targets: [], onlyLinks: true };
  let depth = 0;
  for (const line of text.replace(/#?\[(=*)\[[^]*?\]\1\]/g, '$$').split('\n')) {
    if (/^\s*(#|$)/.test(line)) continue;
    if (/^\s*return\s*\(/i.test(line)) return { ...links, onlyLinks: false };
    if (OPENS_BLOCK.test(line)) depth++;
    else if (CLOSES_BLOCK.test(line)) depth--;
    const words =
      depth === 0 ? (LINK.exec(line)?.[1] ?? INCLUDE.exec(line)?.[1]?.replace(/.+/, '"$&"')) : undefined;
    if (words === undefined) links.onlyLinks = false;
    for (const [word] of words?.matchAll(/"[^"]*"|\S+/g) ?? []) {
      links.targets.push(resolve(folder, word.replaceAll('"', '')));
    }
  }
  return links;
}
