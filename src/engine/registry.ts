import type { CallHandlers, OutputHandlers, TrustedHandlers } from './handler.ts';
import { compareCalls, compareOutputs, trustedCompareCalls } from './handlers/compare.ts';
import { definitionCalls } from './handlers/definition.ts';
import { diagramCalls, diagramOutputs } from './handlers/diagram.ts';
import { dumpCalls, serveCalls } from './handlers/dump.ts';
import { extractCalls, extractOutputs } from './handlers/extract.ts';
import { historyCalls, trustedHistoryCalls } from './handlers/history.ts';
import { largeObjectCalls, largeObjectOutputs } from './handlers/large-objects.ts';
import { overviewCalls } from './handlers/overview.ts';
import { queryCalls } from './handlers/query.ts';
import { rowsCalls, rowsOutputs } from './handlers/rows.ts';
import { safeCopyCalls, safeCopyOutputs, trustedSafeCopyCalls } from './handlers/safe-copy.ts';
import { searchCalls, searchOutputs } from './handlers/search-calls.ts';
import { statisticsCalls } from './handlers/statistics.ts';
import { subsetCalls, subsetOutputs } from './handlers/subset.ts';
import { treeCalls } from './handlers/tree.ts';
import { undoCalls, undoOutputs } from './handlers/undo.ts';
import { repairCalls, verifyCalls } from './handlers/verify.ts';

/** All that a webview can call. */
export const CALLS: CallHandlers<string> = {
  ...compareCalls,
  ...historyCalls,
  ...dumpCalls,
  ...queryCalls,
  ...rowsCalls,
  ...safeCopyCalls,
  ...overviewCalls,
  ...definitionCalls,
  ...largeObjectCalls,
  ...diagramCalls,
  ...searchCalls,
  ...statisticsCalls,
  ...verifyCalls,
};

export const OUTPUTS: OutputHandlers<string> = {
  ...compareOutputs,
  ...extractOutputs,
  ...rowsOutputs,
  ...safeCopyOutputs,
  ...subsetOutputs,
  ...undoOutputs,
  ...largeObjectOutputs,
  ...diagramOutputs,
  ...searchOutputs,
};

export const TRUSTED_CALLS: TrustedHandlers<string> = {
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
