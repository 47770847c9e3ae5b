// What the scripts of diff, undo and subset share. Each changes a live database in one transaction.

import type { Entry } from '../archive/entry.ts';
import { printable } from '../base/printable.ts';
import { quoteBody, quoteLiteral, quoteQualified } from '../base/quoting.ts';
import type { Table } from '../catalog/model.ts';

/** Values are read and spelled as pg_dump has the server spell them. */
export const VALUE_SETTINGS = `SET LOCAL standard_conforming_strings = on;
SET LOCAL IntervalStyle = postgres;
SET LOCAL extra_float_digits = 3;
SET LOCAL xmloption = content;
`;

const SETVAL = /,\s*(-?\d+)\s*(?:,\s*(true|false)\s*)?\)\s*;\s*$/i;

export function comment(text: string): string {
  return `-- ${printable(text)}\n`;
}

/** For a FROM clause. As for a key, the tables that inherit from it are not part of it. */
export function relationOf({ schema, name, partitioned }: Table): string {
  return `${partitioned ? '' : 'ONLY '}${quoteQualified(schema, name)}`;
}

/** An entry's SQL without the names and strings in it, which could hold any word. */
export function keywordsOf(entry: Entry): string {
  return (entry.raw('sql') ?? '').replace(/"[^"]*"|'[^']*'/g, '_');
}

/** Whether an entry is a trigger or rule that such a statement sets off. */
export function firesOn(entry: Entry, event: 'INSERT' | 'UPDATE'): boolean {
  const words = keywordsOf(entry);
  if (/\bDISABLE (TRIGGER|RULE)\b|\bENABLE REPLICA\b/.test(words)) return false;
  if (entry.type === 'RULE') return new RegExp(`\\bON ${event}\\b`, 'i').test(words);
  return entry.type === 'TRIGGER' && new RegExp(`\\b(BEFORE|AFTER|OR) ${event}\\b`, 'i').test(words);
}

/** What a `SEQUENCE SET` entry says. */
export function sequenceState(entry: Entry): { value: string | null; isCalled: boolean } {
  const [, value = null, called = 'true'] = SETVAL.exec(entry.raw('sql') ?? '') ?? [];
  return { value, isCalled: /true/i.test(called) };
}

/** Brings sequences that are behind the dump's up to them, so that they do not hand out the keys just inserted. */
export function advanceSequences(entries: readonly Entry[]): string {
  const values = entries.flatMap((entry) => {
    const { value, isCalled } = entry.type === 'SEQUENCE SET' ? sequenceState(entry) : {};
    return value && isCalled
      ? `\n    (${quoteLiteral(quoteQualified(entry.schema, entry.name))}, ${value})`
      : [];
  });
  if (values.length === 0) return '';
  const body = `
DECLARE
  sequence_name text;
  dumped bigint;
BEGIN
  FOR sequence_name, dumped IN VALUES${values.join(',')}
  LOOP
    BEGIN
      EXECUTE format('SELECT setval(seqrelid, $1) FROM %s AS live JOIN pg_sequence ON seqrelid = live.tableoid
        WHERE NOT seqcycle AND ($1 - last_value::numeric) * seqincrement >= is_called::integer', sequence_name) USING dumped;
    EXCEPTION WHEN insufficient_privilege OR undefined_table THEN
      RAISE NOTICE 'Left as it is: %', SQLERRM;
    END;
  END LOOP;
END
`;
  return `\n-- A sequence moves only if it is behind its value in the dump.\nDO ${quoteBody(body)};\n`;
}
