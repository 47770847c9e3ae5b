import { deflateSync } from 'node:zlib';
import { DataStream, rangeReader } from '../../src/core/archive/data-stream.ts';
import { Entry } from '../../src/core/archive/entry.ts';
import { UTF8 } from '../../src/core/base/encoding.ts';
import { Memo } from '../../src/core/base/memo.ts';
import { catalogOf } from '../../src/core/catalog/catalog.ts';
import { memorySource } from '../../src/core/io/source.ts';
import { rowColumns } from '../../src/core/rows/read.ts';
import { context } from '../support/corpus.ts';
import { readRows } from '../support/rows.ts';

export async function allRows(archive, table, options = {}) {
  const rows = [];
  for await (const batch of readRows(archive, table, options)) for (const row of batch.rows) rows.push(row);
  return { columns: await rowColumns(archive, table, options), rows };
}

export function fakeEntry(id, fields, more = {}) {
  const defaults = {
    hasData: fields.type === 'TABLE DATA',
    dependencies: [],
    encoding: UTF8,
    standardStrings: true,
  };
  return Object.assign(
    Object.create(Entry.prototype),
    { id, raw: (name) => fields[name] ?? null },
    defaults,
    more,
  );
}

/** An archive of one table, `t`, whose data arrives `step` bytes at a time. */
export function oneTable(data, options = {}) {
  const {
    sql,
    copySql,
    step = Infinity,
    format = 'plain',
    store = context.store,
    gzip,
    ...dialect
  } = options;
  const entries = [
    ...(sql ? [fakeEntry(1, { type: 'TABLE', tag: 't', sql })] : []),
    fakeEntry(2, { type: 'TABLE DATA', tag: 't', copySql }, dialect),
  ];
  const bytes = gzip ? deflateSync(data) : Buffer.from(data);
  const reader = rangeReader(memorySource(bytes), 0, bytes.length);
  const read = { bytes: 0 };
  async function* counted(from, nextSize, job) {
    for await (const piece of reader(from, () => Math.min(step, nextSize()), job)) {
      read.bytes += piece.bytes.length;
      yield piece;
    }
  }
  const archive = {
    header: { format },
    hasToc: format !== 'plain',
    framed: format === 'custom',
    encoding: UTF8,
    entries,
    problems: [],
    notices: [],
    memo: new Memo(),
    loaded: true,
    load: async () => {},
    context: { ...context, store },
    knownExtent: () => ({ offset: 0, length: bytes.length }),
    data: async () => new DataStream(gzip ? 'zlib' : 'none', counted, context.createDecoder, {}),
  };
  return { archive, table: catalogOf(archive).tables[0], read, size: bytes.length };
}

/** The rows that can be read, and the error after them. */
export async function attempt(data, options) {
  const { archive, table } = oneTable(data, options);
  const result = { rows: [], names: undefined, error: undefined };
  try {
    for await (const batch of readRows(archive, table)) {
      result.rows.push(...batch.rows);
      result.names = batch.columns.map((column) => column.name);
    }
  } catch (error) {
    result.error = error;
  }
  return result;
}
