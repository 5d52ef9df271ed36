import { distance } from 'fastest-levenshtein';

export function count(amount: number, singular: string, plural = `${singular}s`): string {
  return `${amount} ${amount === 1 ? singular : plural}`;
}

/** `a, b, c and 12 more` */
export function listSome(items: readonly string[], most = 10): string {
  const shown = items.slice(0, most).join(', ');
  return items.length > most ? `${shown} and ${items.length - most} more` : shown;
}

export function listQuoted(items: readonly string[]): string {
  return listSome(items.map((item) => `"${item}"`));
}

/** A key for grouping messages that differ only in their numbers. It is cut short, so truncated messages match too. */
export function withoutNumbers(text: string): string {
  return text.replace(/0x[\da-f]+|\d+(?:\.\d+)?(?:e[+-]?\d+)?/gi, 'N').slice(0, 100);
}

/** ` Did you mean "x"?`, or nothing when no candidate is near. */
export function suggestNearest(given: string, candidates: Iterable<string>): string {
  let nearest: string | undefined;
  let nearestDistance = Math.max(2, Math.floor(given.length / 3)) + 1;
  for (const candidate of candidates) {
    const edits = distance(given.toLowerCase(), candidate.toLowerCase());
    if (edits < nearestDistance) [nearest, nearestDistance] = [candidate, edits];
  }
  return nearest === undefined ? '' : ` Did you mean ${JSON.stringify(nearest)}?`;
}

export function formatBytes(bytes: number): string {
  if (bytes < 1024) return `${bytes} bytes`;
  const [unit, size] = bytes < 1024 ** 2 ? (['KiB', 1024] as const) : (['MiB', 1024 ** 2] as const);
  return `${Number((bytes / size).toFixed(1))} ${unit}`;
}
