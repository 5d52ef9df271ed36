// Removes host-specific paths from text, so that it can be compared between hosts.

/** The folders of an absolute path that starts a word, a value or an element of a list. */
const FOLDERS = /(?<=^|[\s=:;,'"])\/(?:[^\s=:;,'"/]+\/)+/g;

type Roots = Record<string, string | undefined>;

/** Like `withoutRoots`, and any other absolute path is reduced to its last component. */
export function withoutHostPaths(text: string, roots: Roots): string {
  return withoutRoots(text, roots).replace(FOLDERS, '/');
}

/** Replaces each of `roots`, in order, with `{its name}`. */
export function withoutRoots(text: string, roots: Roots): string {
  for (const [name, root] of Object.entries(roots)) {
    if (root === undefined || !text.includes(root)) continue;
    // Match whole components only: not /opt/rocm in /opt/rocm-7, nor /usr in /home/usr. A flag like -I may precede.
    const pattern = `(?<![\\w.}-])(-[A-Za-z])?${root.replace(/\W/g, '\\$&')}(?![\\w.-])`;
    text = text.replace(new RegExp(pattern, 'g'), `$1{${name}}`);
  }
  return text;
}
