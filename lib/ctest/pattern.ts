import { unlessThrown } from '../base/errors.js';

/**
 * A ctest regular expression as a JavaScript one; undefined if it is malformed. In ctest's dialect a backslash
 * only quotes the next character, braces are literal, a dot matches a line break, and inside brackets nothing
 * is special.
 */
export function translatePattern(pattern: string): RegExp | undefined {
  const source = pattern.replace(
    /\[(\^?)(\]?[^\]]*)\]|\\(.)|[{}\]]/gs,
    (token, negation?: string, members?: string, quoted?: string) => {
      if (members !== undefined) return `[${negation ?? ''}${members.replace(/[\\\]]/g, '\\$&')}]`;
      const literal = quoted ?? token;
      return /\w/.test(literal) ? literal : `\\${literal}`;
    },
  );
  return unlessThrown(() => new RegExp(source, 's'));
}
