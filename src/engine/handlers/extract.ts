import { extractSql, omittedKeys } from '../../core/script/extract.ts';
import { restoreCommand, restoreList } from '../../core/script/restore-command.ts';
import { LOCAL_SHELL } from '../../node/shell.ts';
import type { ExtractCalls, ExtractOutputs } from '../../protocol/extract.ts';
import type { CallHandlers, OutputHandlers } from '../handler.ts';

export const extractCalls: CallHandlers<ExtractCalls> = {
  'extract.omittedKeys': ({ archive }, request, job) => omittedKeys(archive, request, job),

  async 'extract.restoreCommand'({ archive, path }, { request, listPath }) {
    const { command, list } = await restoreCommand(archive, request, { path, shell: LOCAL_SHELL, listPath });
    return { command, needsList: list !== undefined };
  },
};

export const extractOutputs: OutputHandlers<ExtractOutputs> = {
  'extract.sql': ({ archive }, request, job) =>
    extractSql(archive, { ...request, utf8: job.asText, salvage: job.salvage }, job),

  async *'extract.restoreList'({ archive }, request, job) {
    yield await restoreList(archive, request, job);
  },
};
