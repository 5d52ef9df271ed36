// Checks the loader's trace against the libraries that a trial meant to load.
import { basename } from 'node:path';
import { realPathIfAny } from '../../base/files.js';
import type { LoadedFile } from '../../linux/loaderTrace.js';
import type { LibraryIndex, Library } from './libraries.js';
import { type StackName, opposite } from './stack.js';

/** The `base` prefix and its test, with the other side's copies of the `swapped` libraries. */
export interface LibraryMix {
  base: StackName;
  swapped: readonly Library[];
}

export interface LoadedLibraries {
  /** The file that was loaded for each library. */
  loaded: Map<Library, string>;
  /** The libraries of which the wrong copy was loaded, each with that file. */
  strays: Map<Library, string>;
}

export function intendedFile(library: Library, { base, swapped }: LibraryMix): string | undefined {
  return library[swapped.includes(library) ? opposite(base) : base]?.file;
}

/** `covers` maps each file that a bind mount hid to the file mounted over it. */
export function checkLoads(
  loads: readonly LoadedFile[],
  mix: LibraryMix,
  libraryIndex: LibraryIndex,
  covers?: ReadonlyMap<string, string>,
): LoadedLibraries {
  const proof: LoadedLibraries = { loaded: new Map(), strays: new Map() };
  for (const path of new Set(loads.map((load) => load.path))) {
    const real = realPathIfAny(path) ?? path;
    const file = covers?.get(real) ?? real;
    const library = libraryIndex.identify(path);
    if (library) {
      const isWrong = (library.differs || library.foreign.has(real)) && file !== intendedFile(library, mix);
      proof[isWrong ? 'strays' : 'loaded'].set(library, file);
      continue;
    }
    // A library of the same name from a third install, or at a path that does not resolve, is a wrong copy too.
    const sameName = libraryIndex.libraries.find(({ name }) => name === basename(path));
    if (sameName && (realPathIfAny(path) === undefined || !libraryIndex.isUsual(mix.base, real)))
      proof.strays.set(sameName, file);
  }
  return proof;
}
