import stringWidth from 'string-width';
import { decodeRows } from '../../src/core/rows/copy-text.ts';
import { encodeRows } from '../../src/core/rows/copy-text.ts';
import { createFormat } from '../../src/core/rows/formats.ts';
import { readRaw } from '../../src/core/rows/read.ts';

/** A table's batches, with their rows as cells. */
export async function* readRows(archive, table, options = {}) {
  for await (const batch of readRaw(archive, table, options)) {
    yield { ...batch, rows: decodeRows(batch.bytes, batch.columns.length) };
  }
}

export function formatRows(format, options, rows) {
  const { start = '', body, end } = createFormat(format, { ...options, displayWidth: stringWidth });
  return [start, body(encodeRows(rows)), end?.() ?? '']
    .map((output) => Buffer.from(output).toString())
    .join('');
}
