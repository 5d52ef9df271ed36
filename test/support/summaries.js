/** A framework's closing counts, which must be the same whether the output comes whole or a byte at a time. */
export function summaryOf(t, framework, text) {
  const [whole, split] = [framework.readSummary(), framework.readSummary()];
  whole.feed(Buffer.from(text));
  for (const byte of Buffer.from(text)) split.feed(Buffer.from([byte]));
  const summary = whole.end();
  t.same(split.end(), summary);
  return summary;
}
