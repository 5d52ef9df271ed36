import fc from 'fast-check';
import t from 'tap';
import { LineBuffer, LineSplitter } from '../../dist/base/lines.js';
import { seeded } from '../support/model.js';

const anyText = fc.string({ unit: fc.constantFrom('a', '€', '\n'), maxLength: 40 });
const anySize = fc.integer({ min: 1, max: 12 });

/** Every chunk is in the same memory, as those of a file are. */
function* chunksOf(text, size) {
  const [bytes, reused] = [Buffer.from(text), Buffer.alloc(size)];
  for (let at = 0; at < bytes.length; at += size) yield reused.subarray(0, bytes.copy(reused, 0, at));
}

t.test('the lines are the same however the text is cut', async (t) => {
  const property = fc.property(anyText, anySize, (text, size) => {
    const [splitter, buffer] = [new LineSplitter(), new LineBuffer(1000)];
    const [lines, blocks] = [[], []];
    for (const chunk of chunksOf(text, size)) {
      lines.push(...splitter.feed(chunk));
      blocks.push(...buffer.feed(chunk).map(String));
    }
    return (
      [...lines, ...splitter.end()].join('\n') === text.replace(/\n$/, '') &&
      blocks.every((block) => block.endsWith('\n')) &&
      blocks.join('') + String(buffer.unfinished) === text
    );
  });
  t.doesNotThrow(() => fc.assert(property, seeded(500)));
});

t.test('a line that is too long to hold is split, truncated, or loses its start', async (t) => {
  const read = (reader) =>
    ['ab', 'cde', 'f\n'].flatMap((chunk) => reader.feed(Buffer.from(chunk))).map(String);
  t.same(read(new LineSplitter(3, 'split')), ['abcde', 'f']);
  t.same(read(new LineSplitter(3, 'truncate')), ['abcf']);
  t.same(read(new LineBuffer(3)), ['cdef\n']);
});
