import type { Calls, Outputs, TrustedCalls } from '../protocol/api.ts';
import type { CallHandlers, OutputHandlers } from './handler.ts';
import { compareCalls, compareOutputs, trustedCompareCalls } from './handlers/compare.ts';
import { dumpCalls } from './handlers/dump.ts';
import { extractCalls, extractOutputs } from './handlers/extract.ts';
import { historyCalls, trustedHistoryCalls } from './handlers/history.ts';
import { queryCalls } from './handlers/query.ts';
import { rowsCalls, rowsOutputs } from './handlers/rows.ts';
import { safeCopyCalls, safeCopyOutputs, trustedSafeCopyCalls } from './handlers/safe-copy.ts';
import { serveCalls } from './handlers/serve.ts';
import { subsetCalls, subsetOutputs } from './handlers/subset.ts';
import { treeCalls } from './handlers/tree.ts';
import { undoCalls, undoOutputs } from './handlers/undo.ts';
import { repairCalls, verifyCalls } from './handlers/verify.ts';
import { viewsCalls, viewsOutputs } from './handlers/views.ts';

/** All that a webview can call. */
export const CALLS: CallHandlers<Calls> = {
  ...compareCalls,
  ...historyCalls,
  ...dumpCalls,
  ...queryCalls,
  ...rowsCalls,
  ...safeCopyCalls,
  ...viewsCalls,
  ...verifyCalls,
};

export const OUTPUTS: OutputHandlers<Outputs> = {
  ...compareOutputs,
  ...extractOutputs,
  ...rowsOutputs,
  ...safeCopyOutputs,
  ...subsetOutputs,
  ...undoOutputs,
  ...viewsOutputs,
};

export const TRUSTED_CALLS: CallHandlers<TrustedCalls> = {
  ...trustedCompareCalls,
  ...treeCalls,
  ...extractCalls,
  ...repairCalls,
  ...trustedSafeCopyCalls,
  ...serveCalls,
  ...subsetCalls,
  ...trustedHistoryCalls,
  ...undoCalls,
};
