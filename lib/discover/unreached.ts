// Warns of payloads that a prefix made of symlinks has no symlink to, which would otherwise be skipped silently.
import { join, relative } from 'node:path';
import { unique } from '../base/collections.js';
import { isInside, realPathIfAny } from '../base/files.js';
import { count, listSome } from '../text/phrases.js';
import { installsInside, linkedInstalls } from './layout.js';
import { SEARCH_FOLDERS, findTestFolders } from './payloads.js';

/** One message for each install with payloads that the prefix does not reach. `found` are the payloads that it does. */
export function describeUnlinkedPayloads(
  prefix: string | undefined,
  found: readonly { payload: string }[],
): string[] {
  if (prefix === undefined) return [];
  // The prefix may also have real folders with one symlink for each file.
  const inside = installsInside(prefix).filter(
    (install) => found.length === 0 || found.some(({ payload }) => isInside(payload, install)),
  );
  return unique([...linkedInstalls(prefix), ...inside]).flatMap((install) => {
    const unlinked = SEARCH_FOLDERS.filter((name) => {
      const own = realPathIfAny(join(install, name));
      return own !== undefined && own !== realPathIfAny(join(prefix, name));
    });
    if (unlinked.length === 0) return [];
    const reached = findTestFolders(prefix).folders;
    const missed = [...findTestFolders(install).folders]
      .filter(([real]) => !reached.has(real))
      .map(([, reachedPath]) => relative(install, reachedPath));
    return missed.length === 0
      ? []
      : `the links in ${prefix} do not lead to ${count(missed.length, 'payload')} of ${install} ` +
          `(${listSome(missed, 3)}). Pass --rocm-path ${install}.`;
  });
}

/** Advises another `--rocm-path`, if `missing` exists in an install that the prefix links to or holds. */
export function adviseOtherPrefix(
  missing: string,
  prefix: string,
  isThere: (folder: string) => boolean,
): string | undefined {
  const install = [...linkedInstalls(prefix), ...installsInside(prefix)].find((folder) =>
    isThere(join(folder, relative(prefix, missing))),
  );
  return install && `The prefix lacks a link to it. Pass --rocm-path ${install}.`;
}
