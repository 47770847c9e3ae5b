import type { RowsCalls, RowsOutputs } from '../../protocol/rows.ts';
import type { CallHandlers, OutputHandlers } from '../handler.ts';

export const rowsCalls: CallHandlers<RowsCalls> = {};
export const rowsOutputs: OutputHandlers<RowsOutputs> = {};
