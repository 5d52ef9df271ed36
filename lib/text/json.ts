/** Longer arrays are written this many items at a time. */
const ITEMS_AT_ONCE = 1000;

/** Streams the text of `JSON.stringify`, so that an array of a million items never becomes one string. */
export function* jsonPieces(value: object, indent = 0): Generator<string> {
  const long: unknown[][] = [];
  const mark = crypto.randomUUID();
  const setAside = (_: string, own: unknown): unknown =>
    Array.isArray(own) && own.length > ITEMS_AT_ONCE && long.push(own) ? mark : own;
  for (const [at, outline] of JSON.stringify(value, setAside, indent).split(`"${mark}"`).entries()) {
    yield outline;
    const items = long[at];
    if (!items) return;
    const newline =
      indent > 0 ? `\n${/^ */.exec(outline.slice(outline.lastIndexOf('\n') + 1))?.[0] ?? ''}` : '';
    for (let from = 0; from < items.length; from += ITEMS_AT_ONCE) {
      const some = JSON.stringify(items.slice(from, from + ITEMS_AT_ONCE), null, indent);
      yield (from > 0 ? ',' : '[') + some.slice(1, -1).trimEnd().replaceAll('\n', newline);
    }
    yield `${newline}]`;
  }
}
