import type { DefinitionCalls } from './definition.ts';
import type { DiagramCalls, DiagramOutputs } from './diagram.ts';
import type { LargeObjectCalls, LargeObjectOutputs } from './large-objects.ts';
import type { OverviewCalls } from './overview.ts';
import type { SearchCalls, SearchOutputs } from './search.ts';
import type { StatisticsCalls } from './statistics.ts';

export type ViewsCalls = OverviewCalls &
  StatisticsCalls &
  DefinitionCalls &
  LargeObjectCalls &
  DiagramCalls &
  SearchCalls;
export type ViewsOutputs = LargeObjectOutputs & DiagramOutputs & SearchOutputs;
