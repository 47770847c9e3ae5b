import { quoteName } from '../../core/base/quoting.ts';
import { catalogOf } from '../../core/catalog/catalog.ts';
import { extractSql, omittedChildren, omittedKeys } from '../../core/script/extract.ts';
import { restoreCommand, restoreList } from '../../core/script/pg-restore-command.ts';
import { LOCAL_SHELL } from '../../node/host.ts';
import type { OutputHandlers, TrustedHandlers } from '../handler.ts';

export const extractCalls: TrustedHandlers<'extract'> = {
  'extract.tableName'(session, { ids = [], schemas = [] }) {
    const entry = ids.length === 1 && schemas.length === 0 ? session.entry(ids[0]!) : undefined;
    const table = entry?.type.match(/^TABLE( DATA)?$/) && catalogOf(session.archive).tableOf(entry);
    return table ? quoteName(table.name) : null;
  },

  'extract.omittedChildren': ({ archive }, request, job) => omittedChildren(archive, request, job),

  'extract.omittedKeys': ({ archive }, request, job) => omittedKeys(archive, request, job),

  async 'extract.restoreCommand'({ archive, path }, { request, listPath }) {
    const { command, list } = await restoreCommand(archive, request, { path, shell: LOCAL_SHELL, listPath });
    return { command, needsList: list !== undefined };
  },
};

export const extractOutputs: OutputHandlers<'extract'> = {
  'extract.sql': ({ archive }, request, job) =>
    extractSql(archive, { ...request, utf8: job.asText, salvage: job.salvage }, job),

  async *'extract.restoreList'({ archive }, request, job) {
    yield await restoreList(archive, request, job);
  },
};
