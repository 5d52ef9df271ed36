import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError, describeError } from '../../base/errors.js';
import { packageRoot } from '../../base/package.js';
import { suggestNearest } from '../../text/phrases.js';
import { type ProfileFile, readProfileFile } from './file.js';
import type { ProfileData } from './schema.js';

export interface Profile extends ProfileData {
  /** The component's name: the file's, in lower case. */
  name: string;
  file: string;
}

interface ProfileEntry {
  file: string;
  content?: ProfileFile;
  /** The profile of the same name in an earlier folder, which this one replaces. */
  replaced?: ProfileEntry;
}

/** Tier and component names ignore letter case and surrounding spaces. */
export function normalizeName(name: string): string {
  return name.trim().toLowerCase();
}

/** The shipped profiles and the user's. A file whose name starts with `_` is only there to be extended. */
export class Profiles {
  private readonly entries = new Map<string, ProfileEntry>();

  constructor(userFolders: readonly string[]) {
    this.addFolder(join(packageRoot, 'shards'));
    // Shipped profiles are read when needed; a user's are checked at once, so that no mistake goes unseen.
    for (const entry of userFolders.flatMap((folder) => this.addFolder(folder))) this.resolve(entry, []);
  }

  names(): string[] {
    return [...this.entries.keys()].filter((name) => !name.startsWith('_')).sort();
  }

  get(name: string): Profile | undefined {
    const entry = name.startsWith('_') ? undefined : this.entries.get(name);
    return entry && { ...this.resolve(entry, []), name, file: entry.file };
  }

  all(): Profile[] {
    return this.names().flatMap((name) => this.get(name) ?? []);
  }

  private addFolder(folder: string): ProfileEntry[] {
    let files: string[];
    try {
      files = readdirSync(folder).filter((file) => /^[^.].*\.ya?ml$/i.test(file));
    } catch (error) {
      throw new UsageError(`--profiles: cannot read the folder ${folder}: ${describeError(error)}`);
    }
    if (files.length === 0) throw new UsageError(`--profiles: ${folder} holds no <component>.yaml file`);
    const added = new Map<string, ProfileEntry>();
    for (const file of files.sort()) {
      const name = normalizeName(file.replace(/\.ya?ml$/i, ''));
      const duplicate = added.get(name);
      if (duplicate)
        throw new UsageError(`--profiles: ${duplicate.file} and ${file} both describe ${name}. Remove one.`);
      added.set(name, { file: join(folder, file), replaced: this.entries.get(name) });
    }
    for (const [name, entry] of added) this.entries.set(name, entry);
    return [...added.values()];
  }

  private resolve(entry: ProfileEntry, descendants: readonly ProfileEntry[]): ProfileData {
    const content = (entry.content ??= readProfileFile(entry.file));
    const bases = [content.data.extends ?? []].flat().map((name) => {
      const named = this.entries.get(normalizeName(name));
      const base = named && [entry, ...descendants].includes(named) ? entry.replaced : named;
      if (!named) {
        throw content.errorAt(
          ['extends'],
          `no profile is named "${name}".${suggestNearest(name, this.entries.keys())}`,
        );
      }
      if (!base && named === entry)
        throw content.errorAt(
          ['extends'],
          `"${name}" is this profile's own name, and there is no other profile of that name`,
        );
      if (!base) throw content.errorAt(['extends'], `"${name}" leads back to this profile`);
      return this.resolve(base, [entry, ...descendants]);
    });
    return [...bases, content.data].reduce(extend, {});
  }
}

function extend(base: ProfileData, data: ProfileData): ProfileData {
  const tierKeys = <T>(entries: Record<string, T> = {}): Record<string, T> =>
    Object.fromEntries(Object.entries(entries).map(([tier, value]) => [normalizeName(tier), value]));
  return {
    ...base,
    ...data,
    payloadByTier: { ...base.payloadByTier, ...tierKeys(data.payloadByTier) },
    tiers: { ...base.tiers, ...tierKeys(data.tiers) },
    tierAliases: { ...base.tierAliases, ...tierKeys(data.tierAliases) },
    repeatedBy: [...(base.repeatedBy ?? []), ...(data.repeatedBy ?? [])],
    exclude: [...(base.exclude ?? []), ...(data.exclude ?? [])],
    environment: [...(base.environment ?? []), ...(data.environment ?? [])],
    // The first matching rule wins, so a profile's own rules go before its base's.
    causes: [...(data.causes ?? []), ...(base.causes ?? [])],
    outputs: [...(base.outputs ?? []), ...(data.outputs ?? [])],
  };
}
