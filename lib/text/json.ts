/** Longer arrays are written this many items at a time. */
const ITEMS_AT_ONCE = 1000;

/** Streams the text of `JSON.stringify`, so that an array of a million items never becomes one string. */
export function* jsonPieces(value: object, indent = 0): Generator<string> {
  const longArrays: unknown[][] = [];
  const placeholder = crypto.randomUUID();
  const setAside = (_: string, item: unknown): unknown =>
    Array.isArray(item) && item.length > ITEMS_AT_ONCE && longArrays.push(item) ? placeholder : item;
  for (const [at, outline] of JSON.stringify(value, setAside, indent).split(`"${placeholder}"`).entries()) {
    yield outline;
    const items = longArrays[at];
    if (!items) return;
    const newline =
      indent > 0 ? `\n${/^ */.exec(outline.slice(outline.lastIndexOf('\n') + 1))?.[0] ?? ''}` : '';
    for (let from = 0; from < items.length; from += ITEMS_AT_ONCE) {
      const piece = JSON.stringify(items.slice(from, from + ITEMS_AT_ONCE), null, indent);
      yield (from > 0 ? ',' : '[') + piece.slice(1, -1).trimEnd().replaceAll('\n', newline);
    }
    yield `${newline}]`;
  }
}
