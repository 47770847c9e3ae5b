import type { Entry } from '../../archive/entry.ts';
import { quoteBody, quoteLiteral, quoteQualified } from '../../base/quoting.ts';

/** Brings sequences that are behind the dump's up to them, so that they do not hand out the keys just inserted. */
export function advanceSequences(entries: readonly Entry[]): string {
  const values = entries.flatMap((entry) => {
    const value = entry.type === 'SEQUENCE SET' && /, (-?\d+), true\);\s*$/.exec(entry.raw('sql') ?? '')?.[1];
    return value ? `\n    (${quoteLiteral(quoteQualified(entry.schema, entry.name))}, ${value})` : [];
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
