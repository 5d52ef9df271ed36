/**
 * Delta debugging: a subset for which `holds` is true, and from which no single item can be dropped. `holds` must be
 * true for all `items`, and is assumed false for the empty set. The result is always a set for which it was seen to
 * be true, so a condition that is not monotonic can make the result larger but never wrong.
 */
export async function minimize<T>(
  items: readonly T[],
  holds: (subset: readonly T[]) => Promise<boolean>,
): Promise<T[]> {
  const inOrder = (chosen: readonly T[]): T[] => items.filter((item) => chosen.includes(item));
  const narrow = async (kept: readonly T[], open: readonly T[]): Promise<readonly T[]> => {
    if (open.length <= 1) return open;
    const middle = Math.ceil(open.length / 2);
    const [left, right] = [open.slice(0, middle), open.slice(middle)];
    for (const half of [left, right]) if (await holds(inOrder([...kept, ...half]))) return narrow(kept, half);
    const fromLeft = await narrow([...kept, ...right], left);
    return [...fromLeft, ...(await narrow([...kept, ...fromLeft], right))];
  };
  const prune = async (found: T[]): Promise<T[]> => {
    for (const item of found.length > 1 ? found : []) {
      const rest = found.filter((other) => other !== item);
      if (await holds(rest)) return prune(rest);
    }
    return found;
  };
  return prune(inOrder(await narrow([], items)));
}
