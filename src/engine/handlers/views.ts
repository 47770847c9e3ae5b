import type { ViewsCalls, ViewsOutputs } from '../../protocol/views.ts';
import type { CallHandlers, OutputHandlers } from '../handler.ts';
import { definitionCalls } from './definition.ts';
import { diagramCalls, diagramOutputs } from './diagram.ts';
import { largeObjectCalls, largeObjectOutputs } from './large-objects.ts';
import { overviewCalls } from './overview.ts';
import { searchCalls, searchOutputs } from './search.ts';
import { statisticsCalls } from './statistics.ts';

export const viewsCalls: CallHandlers<ViewsCalls> = {
  ...overviewCalls,
  ...definitionCalls,
  ...largeObjectCalls,
  ...diagramCalls,
  ...searchCalls,
  ...statisticsCalls,
};

export const viewsOutputs: OutputHandlers<ViewsOutputs> = {
  ...largeObjectOutputs,
  ...diagramOutputs,
  ...searchOutputs,
};
