// Hosts keep the same things in different folders.

/** The folders of an absolute path that starts a word, a value or an element of a list. */
const FOLDERS = /(?<=^|[\s=:;,'"])\/(?:[^\s=:;,'"/]+\/)+/g;

type Roots = Record<string, string | undefined>;

/** The text as it reads on any host: a path outside `roots` keeps only its last name. */
export function withoutPlaces(text: string, roots: Roots): string {
  return withoutRoots(text, roots).replace(FOLDERS, '/');
}

/** Each path is made relative to the first of `roots` that holds it. */
export function withoutRoots(text: string, roots: Roots): string {
  for (const [name, root] of Object.entries(roots)) {
    if (root === undefined || !text.includes(root)) continue;
    // /opt/rocm is no part of /opt/rocm-7, nor /usr of /home/usr.
    const pattern = `(?<![\\w.}-])(-[A-Za-z])?${root.replace(/\W/g, '\\$&')}(?![\\w.-])`;
    text = text.replace(new RegExp(pattern, 'g'), `$1{${name}}`);
  }
  return text;
}
