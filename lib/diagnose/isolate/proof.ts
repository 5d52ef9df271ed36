// Holds what the loader did against what a trial meant it to do.
import { basename } from 'node:path';
import { realPathIfAny } from '../../base/files.js';
import type { Load } from '../../linux/loaderTrace.js';
import type { LibraryIndex, Library } from './libraries.js';
import { type StackName, opposite } from './stack.js';

/** The test and all else of `base`, with the other side's copies of `swapped`. */
export interface LibraryMix {
  base: StackName;
  swapped: readonly Library[];
}

export interface LoadedLibraries {
  /** The file that was loaded for each library. */
  loaded: Map<Library, string>;
  /** Libraries for which a file was loaded that was not meant, and that file. */
  strays: Map<Library, string>;
}

export function intendedFile(library: Library, { base, swapped }: LibraryMix): string | undefined {
  return library[swapped.includes(library) ? opposite(base) : base]?.file;
}

/** `covers` are the files that were hidden behind others. */
export function prove(
  loads: readonly Load[],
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
    // A copy from a third install, or one at a path that we cannot follow, is not the one that was meant either.
    const namesake = libraryIndex.libraries.find(({ name }) => name === basename(path));
    if (namesake && (realPathIfAny(path) === undefined || !libraryIndex.isUsual(mix.base, real)))
      proof.strays.set(namesake, file);
  }
  return proof;
}
