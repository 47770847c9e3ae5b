import type { ViewsCalls, ViewsOutputs } from '../../protocol/views.ts';
import type { CallHandlers, OutputHandlers } from '../handler.ts';

export const viewsCalls: CallHandlers<ViewsCalls> = {};
export const viewsOutputs: OutputHandlers<ViewsOutputs> = {};
