import { realpathSync } from 'node:fs';

/** Undefined for a path that leads nowhere. Like the loader, it follows a link before the `..` after it. */
export function realPathIfAny(path: string): string | undefined {
  try {
    return realpathSync.native(path);
  } catch {
    return undefined;
  }
}
