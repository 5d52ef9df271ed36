import t from 'tap';
import { PrintedList } from '../../../dist/frameworks/googletest/printedList.js';

/** The names, or undefined if the text leaves a doubt. */
function read(text, chunkBytes) {
  const names = [];
  const list = new PrintedList((suite, name) => names.push(`${suite}.${name}`));
  const bytes = Buffer.from(text);
  for (let at = 0; at < bytes.length; at += chunkBytes) list.feed(bytes.subarray(at, at + chunkBytes));
  return list.isDoubtful ? undefined : names;
}

const LIST = 'A.\n  a\n  b/0  # GetParam() = (1, "x y")\nq/B/0.  # TypeParam = std::pair<int, int>\n  c\n';
const NAMES = ['A.a', 'A.b/0', 'q/B/0.c'];

for (const { title, text, names } of [
  { title: 'a plain list', text: LIST, names: NAMES },
  { title: 'a banner', text: `Devices:\n  gfx90a\nparsing may take minutes...\n\n${LIST}`, names: NAMES },
  { title: 'closing words', text: `${LIST}version 2.47.0.\n\n`, names: NAMES },
  { title: 'a banner that could be a suite with a space', text: `Found one.\n  gfx90a\n${LIST}` },
  { title: 'a banner that looks like a suite', text: `Loading.\n  gfx90a\ndone\n${LIST}` },
  { title: 'a name with a space', text: `${LIST}  d e\n` },
  { title: 'a name that is not ASCII', text: `${LIST}  é\n` },
  { title: 'a name with a line break', text: `${LIST}  d\ne\n  f\n` },
  { title: 'a run in place of a list', text: `[==========] Running 1 test\n${LIST}` },
])
  for (const chunkBytes of [1, 7, 1000])
    t.strictSame(read(text, chunkBytes), names, `${title}, by ${chunkBytes}`);
