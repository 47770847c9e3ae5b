import type { Table } from '../../core/catalog/model.ts';
import { excerptOf, excerptOfLine } from '../../core/features/search/excerpt.ts';
import type { Finding } from '../../core/features/search/search-dump.ts';
import { searchInterruptibly } from '../../node/interruptible-search.ts';
import type { EntryLabel } from '../../protocol/dump.ts';
import { toFailure } from '../../protocol/rpc.ts';
import type { SearchCalls, SearchFinding } from '../../protocol/search.ts';
import { inBatches } from '../batches.ts';
import type { CallHandlers } from '../handler.ts';
import { labelOf } from '../labels.ts';

/** So that a common word in one table does not hide the other tables. */
const MAX_IN_A_TABLE = 1_000;
const MAX_MATCHES = 20_000;

export const searchCalls: CallHandlers<SearchCalls> = {
  'search.run': (session, request, job) =>
    inBatches(job.onPart, async (report) => {
      const options = {
        tables: request.rows ? () => true : undefined,
        definitions: request.definitions ? () => true : undefined,
        limitPerTable: MAX_IN_A_TABLE,
      };
      let matches = 0;
      for await (const finding of searchInterruptibly(session.archive, request, options, job)) {
        if (matches >= MAX_MATCHES) return { complete: false };
        report(shown(finding));
        if (finding.kind === 'damage') session.noteDamage(finding.error);
        else matches += finding.kind === 'cells' ? finding.hits.length : 1;
      }
      return { complete: true };
    }),
};

function tableLabel({ id, schema, name, database }: Table): EntryLabel {
  return { id, type: 'TABLE', schema, name, database };
}

function shown(finding: Finding): SearchFinding {
  switch (finding.kind) {
    case 'cells': {
      const matches = finding.hits.map(({ row, column, value, start, end }) => ({
        row,
        column,
        excerpt: excerptOf(value, start, end),
      }));
      return { kind: 'cells', table: tableLabel(finding.table), matches, more: finding.more };
    }
    case 'definition': {
      const { entry, value, start, end } = finding;
      return { kind: 'definition', entry: labelOf(entry), excerpt: excerptOfLine(value, start, end) };
    }
    case 'damage':
      return {
        kind: 'damage',
        table: finding.table && tableLabel(finding.table),
        failure: toFailure(finding.error),
      };
  }
}
